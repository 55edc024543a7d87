import pytest

from tests.support.lab import link


@pytest.fixture
def live(lab):
    """Makes a node on the tenant network, with a port for each switch port named."""

    def make(*switch_ports, lab=lab, **fields):
        node = lab.node(**fields)
        for name in switch_ports or ("eth0",):
            lab.port(node, local_link_connection=link(port_id=name))
        lab.set_target(node, "tenant")
        return node

    return make
