"""A VXLAN or Geneve network has a VLAN only while one of its ports is bound."""

import pytest

from tests.support.lab import PHYSNET
from tests.support.vifs import record


@pytest.mark.parametrize("kind", ["vxlan", "geneve"])
def test_a_vif_shows_the_vlan_of_its_present_binding(lab, kind):
    network = lab.overlay(kind)
    node, vif = lab.live_node(), lab.vif(network_id=network)
    lab.attach(node, vif).ok()
    first = lab.vlans(network)[PHYSNET]
    assert record(lab.api, vif)["vlan"] == first

    lab.set_target(node, "none")
    assert record(lab.api, vif)["vlan"] is None

    lab.set_target(node, "tenant")
    assert record(lab.api, vif)["vlan"] == lab.vlans(network)[PHYSNET] != first


def test_each_physical_network_has_a_vlan_of_its_own(lab):
    network, vifs = lab.overlay(), {}
    for physical_network in (PHYSNET, "physnet2"):
        node = lab.node()
        lab.port(node, physical_network=physical_network)
        lab.set_target(node, "tenant")
        vifs[physical_network] = lab.vif(network_id=network)
        lab.attach(node, vifs[physical_network]).ok()

    assert {name: record(lab.api, vif)["vlan"] for name, vif in vifs.items()} == lab.vlans(network)


def test_without_the_segments_api_the_vif_is_bound_and_its_vlan_unknown(lab, neutron):
    neutron.configure(lacks_extensions=["segment"])
    network = lab.overlay()
    vif = lab.vif(network_id=network)

    lab.attach(lab.live_node(), vif).ok()

    shown = record(lab.api, vif)
    assert (shown["state"], shown["network"]["id"], shown["vlan"]) == ("active", network, None)
