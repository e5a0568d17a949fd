from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from fastmelo._core import cpu

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Real logs and other programs' values, which may not be copied into this project."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the real data in ../shared is absent")
    return SHARED


@pytest.fixture(params=cpu.WIDTHS)
def every_width(request):
    """Runs a test on each set of vector instructions that this CPU has."""
    cpu.use(request.param)
    yield
    cpu.use(cpu.WIDTHS[-1])
