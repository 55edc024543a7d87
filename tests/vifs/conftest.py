import pytest


@pytest.fixture
def live(lab):
    """``Lab.live_node``, in the shared lab unless ``lab`` names another."""
    return lambda *switch_ports, lab=lab, **fields: lab.live_node(*switch_ports, **fields)
