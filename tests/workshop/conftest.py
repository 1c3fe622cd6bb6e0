import pytest

from scripts.workshop.build import build


@pytest.fixture(scope="session")
def course():
    return build()
