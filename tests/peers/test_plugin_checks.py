"""Ironic lets an inspection or a rescue begin just when the service can give it its network."""

import contextlib

from tests.api.common import provision
from tests.peers.test_beside_ironic import PLUGIN, STOCK, reach
from tests.support.http import eventually
from tests.support.lab import Lab
from tests.support.peers.ironic import with_plugin
from tests.support.service import deployed

UNSET = dict.fromkeys(("inspection_network", "rescuing_network"))


@contextlib.contextmanager
def beside(service_options):
    """An Ironic whose own settings name neither network."""
    config = {"DEFAULT": {"enabled_hardware_types": "lab"}, "neutron": service_options}
    with deployed(config) as service:
        theirs = {"neutron": {**service.config["neutron"], **UNSET}}
        with with_plugin(theirs, service.url) as ironic:
            ironic.lab, ironic.service = Lab(ironic.api, service.neutron), service
            yield ironic


def enrol(ironic, kind, **driver_info):
    node = ironic.lab.node(**kind, driver_info=driver_info)
    ironic.lab.port(node)
    provision(ironic.api, node, "manage")
    reach(ironic, node, "manageable")
    return node


def passed(ironic, kind, **driver_info):
    node = enrol(ironic, kind, **driver_info)
    if kind is PLUGIN:
        eventually(lambda: ironic.service.api.get(f"/v1/nodes/{node}/ports").ok()["ports"])
    results = ironic.api.get(f"/v1/nodes/{node}/validate").ok()
    return {name for name in ("inspect", "rescue") if results[name]["result"]}


def inspection_begins(ironic):
    path = f"/v1/nodes/{enrol(ironic, PLUGIN)}/states/provision"
    return ironic.api.put(path, {"target": "inspect"}).status == 202


def test_the_services_networks_count():
    with beside({}) as ironic:
        assert passed(ironic, PLUGIN) == {"inspect", "rescue"}
        assert inspection_begins(ironic)
        assert passed(ironic, PLUGIN, **dict.fromkeys(UNSET, "misspelt")) == set()


def test_without_them_the_checks_are_ironics():
    with beside(UNSET) as ironic:
        for kind in (STOCK, PLUGIN):
            assert passed(ironic, kind) == set()
            assert passed(ironic, kind, rescuing_network="rescuing") == {"rescue"}
        assert passed(ironic, PLUGIN, ironic_vif_interface="flat") == {"rescue"}
        assert not inspection_begins(ironic)
