import pytest

from tests.support.cli import Cli


@pytest.fixture
def cli(service):
    return Cli(service.url)
