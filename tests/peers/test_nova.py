"""Nova's driver attaches, Neutron binds, and Neutron's event completes the attach."""

import concurrent.futures

import pytest

from tests.support.http import eventually
from tests.support.lab import fresh_mac
from tests.support.peers.nova import NovaError

pytestmark = pytest.mark.ci

DEPLOYMENTS = {
    "embedded": {},
    "split": {"mode": "split", "database": "mariadb"},
}


@pytest.fixture(scope="module", params=DEPLOYMENTS)
def service(request, deploy):
    with deploy(**DEPLOYMENTS[request.param]) as running:
        yield running


@pytest.fixture
def node(lab):
    node = lab.node()
    lab.set_target(node, "tenant")
    return node


@pytest.fixture
def instance(nova, service, node):
    return nova.instance(service.url, node)


def test_a_nic_and_a_bond(lab, neutron, relay, node, instance):
    nic_mac, bond_mac = fresh_mac(), fresh_mac()
    nic_link, *bond_links = (lab.link(port_id=f"late:0.5:{n}") for n in range(3))
    lab.port(node, address=nic_mac, local_link_connection=nic_link)
    bond = lab.group(node, address=bond_mac, mode="802.3ad", properties={"miimon": 100})
    members = [lab.port(node, portgroup_uuid=bond, local_link_connection=x) for x in bond_links]
    neutron.wait_for_agent(node)
    vifs = on_bond, on_nic = lab.vif(), lab.vif()

    instance.prepare_networks(*vifs)

    for vif, mac, links in [(on_nic, nic_mac, [nic_link]), (on_bond, bond_mac, bond_links)]:
        port = lab.neutron_port(vif)
        assert (port["status"], port["mac_address"]) == ("ACTIVE", mac)
        assert port["binding:host_id"] == node
        sent = port["binding:profile"]["local_link_information"]
        assert sorted(sent, key=lambda link: link["port_id"]) == links
        assert lab.vif_state(vif) == "active"
        assert eventually(lambda vif=vif: relay.events_of(vif))[0]["answer"] == 204
    group = lab.neutron_port(on_bond)["binding:profile"]["local_group_information"]
    assert (group["id"], group["bond_mode"]) == (bond, "802.3ad")

    described = {link.get("vif_id"): link for link in instance.network_metadata(*vifs)["links"]}
    assert described[on_nic]["type"] == "phy"
    assert described[on_nic]["ethernet_mac_address"] == nic_mac
    assert described[on_bond]["ethernet_mac_address"] == bond_mac
    assert (described[on_bond]["bond_mode"], described[on_bond]["bond_miimon"]) == ("802.3ad", 100)
    assert sorted(described[on_bond]["bond_links"]) == sorted(members)

    instance.unplug_vifs(*vifs)

    assert lab.vifs(node) == []
    for vif in vifs:
        lab.assert_unbound(vif)
        assert lab.neutron_port(vif)["mac_address"] not in {nic_mac, bond_mac}


def test_neutrons_event_ends_the_wait(lab, neutron, node, instance):
    tries = 5
    for number in range(tries):
        lab.port(node, local_link_connection=lab.link(port_id=f"late:3.4:{number}"))
    neutron.wait_for_agent(node)

    def ended_by_event():
        vif = lab.vif()
        instance.attach_interface(vif)
        story = [
            (entry["action"], entry["state"] or entry["reason"]) for entry in lab.history(vif=vif)
        ]
        return story[-2:] == [("event", "network.bind_port"), ("attach", "active")]

    # Now and then a poll comes between the port turning ACTIVE and its event.
    assert any(ended_by_event() for _ in range(tries))


def test_a_refused_binding_fails_and_is_undone(lab, neutron, node, instance):
    lab.port(node, local_link_connection=lab.link(port_id="fail"))
    neutron.wait_for_agent(node)
    vif = lab.vif()

    assert lab.attach(node, vif).status == 502
    with pytest.raises(NovaError, match="could not bind"):
        instance.attach_interface(vif)

    assert lab.vifs(node) == []
    lab.assert_unbound(vif)


def test_four_attaches_at_once_on_a_slow_switch(lab, neutron, node, instance):
    for number in range(4):
        lab.port(node, local_link_connection=lab.link(port_id=f"slow:1:{number}"))
    neutron.wait_for_agent(node)
    vifs = [lab.vif() for _ in range(4)]

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(instance.attach_interface, vifs))

    assert sorted(lab.vifs(node)) == sorted(vifs)
    ports = lab.neutron_ports(host=node)
    assert [port["status"] for port in ports] == 4 * ["ACTIVE"]
    assert len({port["mac_address"] for port in ports}) == 4


def test_a_repeated_attach_and_a_repeated_detach(lab, neutron, node, instance):
    lab.port(node)
    neutron.wait_for_agent(node)
    vif = lab.vif()
    instance.attach_interface(vif)
    bound = lab.neutron_port(vif)

    instance.attach_interface(vif)
    assert lab.neutron_port(vif) == bound

    for _ in range(2):
        instance.detach_interface(vif)
        lab.assert_unbound(vif)
