import pytest

from tests.support.converters import Converters


@pytest.fixture
def live(lab):
    """``Lab.live_node``, in the shared lab unless ``lab`` names another."""
    return lambda *switch_ports, lab=lab, **fields: lab.live_node(*switch_ports, **fields)


@pytest.fixture(scope="session")
def converters(tmp_path_factory):
    return Converters(tmp_path_factory.mktemp("converters"))
