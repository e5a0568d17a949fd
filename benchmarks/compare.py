"""Two runs' tables of ratios, side by side: python -m benchmarks.compare OLD.json NEW.json"""

import json
import sys
from pathlib import Path


def main(old_path, new_path):
    old, new = (
        {
            (row["work"], row["beside"]): row["ratio"]
            for row in json.loads(Path(path).read_text())["rows"]
        }
        for path in (old_path, new_path)
    )
    print("| Work | Beside | Old | New | Change |\n|---|---|--:|--:|--:|")
    for key in old | new:
        ratios = (f"{run[key]:.2f}x" if key in run else "" for run in (old, new))
        change = f"{new[key] / old[key] - 1:+.0%}" if key in old and key in new else ""
        print("|", " | ".join((*key, *ratios, change)), "|")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
