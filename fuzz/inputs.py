"""Sound inputs, and mutations of them."""

import json
from random import Random

TOKENS = [
    *(bytes([byte]) for byte in b"\"',;\t|\r\n []{}%\\*?:.-+=@\0\xff"),
    *(b'""', b"\r\n", b"\n\n", b"\xef\xbb\xbf", b'"]', b'[White "', b'\n[Event "x"]\n', b"0,5"),
    *(b"1-0", b"1/2-1/2", b"9" * 20, b"x" * 63, b" PM", b"UTC", b"+01:00", b"12:30"),
    *(b'\\"', b"\\u00e9", b"\\ud83d", b"\\ude00", b"\xed\xa0\x80", b"\xf0\x9f", b"null", b"e9"),
    *(b'"a":', b'"p":{', b"[" * 70),
]


def _name(random: Random) -> str:
    return "n" * random.choice((0, 6, 15, 22, 23, 40)) + random.choice(["a", "é", "7", "a, b"])


def csv(random: Random) -> str:
    quote, end = random.choice(("", '"')), random.choice(("\n", "\r\n", "\r"))
    rows = ((_name(random), _name(random), "0.5") for _ in range(random.randint(1, 5)))
    return f"a,b,score{end}" + "".join(
        ",".join(f"{quote}{cell}{quote}" for cell in row) + end for row in rows
    )


def pgn(random: Random) -> str:
    return "".join(
        f'[Event "x \\"y\\""]\n[White "{_name(random)}"]\n[Black "{_name(random)}"]\n'
        f'[Result "{random.choice(("1-0", "*"))}"]\n\n1. e4 {{ [%clk 0:01:00] }} ; c\ne5 1-0\n\n'
        for _ in range(random.randint(1, 3))
    )


def _record(random: Random) -> str:
    fields = [
        ("a", random.choice((_name(random), "\U0001f600\n", 7, None))),
        ("p", {"é": _name(random), "other": [1, {"a": True}]}),
        ("score", random.choice((0, 0.5, -1e-7, False))),
    ]
    random.shuffle(fields)
    spacing = random.choice(((",", ":"), (", ", ": ")))
    return json.dumps(dict(fields), ensure_ascii=random.random() < 0.5, separators=spacing)


def json_records(random: Random) -> str:
    """As lines, or as the items of an array."""
    end = random.choice(("\n", "\r\n", "\r", ",\n", "]"))
    return "".join(_record(random) + end for _ in range(random.randint(1, 4)))


def field(random: Random) -> str:
    clock = f"{random.randrange(24):02}:{random.randrange(60):02}"
    number = str(random.randrange(10 ** random.randint(1, 22)))
    stamps = (f"2024-01-31T{clock}:09.25+01:00", f"1/2/24 {clock} PM", clock)
    return random.choice((*stamps, number, f"-{number}.{number}", _name(random)))


def mutated(data: bytes, random: Random) -> bytes:
    for _ in range(random.randint(1, 5)):
        at, span, kind = random.randint(0, len(data)), random.randint(1, 24), random.random()
        if kind < 0.45:
            data = data[:at] + random.choice(TOKENS) + data[at + (span & 1) :]
        elif kind < 0.6:
            data = data[:at] + random.randbytes(1) + data[at + 1 :]
        elif kind < 0.75:
            data = data[:at] + data[at + span :]
        elif kind < 0.85:
            data = data[:at]
        elif kind < 0.9:
            data = data[at:]
        else:  # now and then far enough to cross the scanners' 4 KiB stretches
            data = data[:at] + data[at : at + span] * (400 if kind > 0.997 else 2) + data[at:]
    return data
