import pytest

from tests.io.logs import encoded


@pytest.fixture
def save(tmp_path):
    def save(data, name="games.csv"):
        (tmp_path / name).write_bytes(encoded(data))
        return tmp_path / name

    return save
