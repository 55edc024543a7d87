"""What an attach and a detach do in Neutron, and how they refuse."""

import uuid

import pytest

from tests.support.http import eventually
from tests.support.lab import fresh_mac, link
from tests.support.vifs import ASYNC, mac_of, record, refusal

pytestmark = pytest.mark.every_database


def test_off_the_tenant_network_only_mac_and_host_are_sent(lab, api):
    node, vif = lab.node(), lab.vif()
    port = lab.port(node)
    assert lab.attach(node, vif, colour={"deep": [1]}).status == 204
    held = lab.neutron_port(vif)
    assert (held["binding:host_id"], held["binding:profile"]) == (node, {})
    assert held["mac_address"] == mac_of(api, port)
    shown = record(api, vif)
    assert (shown["state"], shown["port_uuid"], shown["reason"]) == ("attached", port, None)
    assert shown["vif"] == {"id": vif, "colour": {"deep": [1]}}


@pytest.mark.parametrize("interface", ["flat", "neutron"])
@pytest.mark.parametrize("target", ["none", "tenant", "provisioning", "cleaning"])
def test_detach_undoes_attach_at_every_target(lab, api, interface, target):
    node, vif = lab.node(network_interface=interface), lab.vif()
    port = lab.port(node, extra={"client-id": "ff:00:01"})
    lab.set_target(node, target)
    lab.attach(node, vif).ok()
    assert lab.vifs(node) == [vif]
    assert lab.detach(node, vif).status == 204
    lab.assert_unbound(vif)
    assert lab.neutron_port(vif)["mac_address"] != mac_of(api, port)
    assert lab.neutron_port(vif)["extra_dhcp_opts"] == []
    assert lab.vifs(node) == []


def test_a_mac_that_we_did_not_set_is_kept(lab):
    node, mac = lab.node(), fresh_mac()
    lab.port(node, address=mac)
    vif = lab.vif(mac_address=mac)
    lab.attach(node, vif).ok()
    lab.detach(node, vif).ok()
    assert lab.neutron_port(vif)["mac_address"] == mac


def test_a_live_attach_answers_once_the_port_is_active(lab, live):
    node, vif = live("late:0.3"), lab.vif()
    assert lab.attach(node, vif).status == 204
    bound = lab.neutron_port(vif)
    assert bound["status"] == "ACTIVE"
    assert bound["binding:profile"]["physical_network"] == "physnet1"
    assert lab.vif_state(vif) == "active"


def test_an_attach_makes_few_neutron_calls(lab, neutron, live):
    idle, busy = lab.node(), live()
    lab.port(idle)
    for node, most in ((idle, 3), (busy, 4)):
        vif = lab.vif()
        neutron.reset_calls()
        lab.attach(node, vif).ok()
        networks = neutron.calls(about="/networks")
        assert len(networks + neutron.calls(about=f"/ports/{vif}")) <= most
        assert len(neutron.writes(vif)) == 1


def test_a_repeated_attach_is_409_and_never_reaches_neutron(lab, neutron, live):
    node, vif = live(), lab.vif()
    lab.attach(node, vif).ok()
    neutron.reset_calls()
    assert refusal(lab.attach(node, vif)) == (409, "vif_already_attached")
    assert neutron.writes(vif) == neutron.calls(about="/networks") == []


def test_a_repeat_waits_for_the_pending_attach(lab, neutron, live, background):
    node, vif = live(), lab.vif()
    held = neutron.hold("PUT", vif, status=500)
    first = background(lab.attach, node, vif)
    held.wait()
    second = background(lab.attach, node, vif)
    assert lab.vifs(node) == []
    held.release()
    assert first.result().status == 503
    assert (second.result().status, lab.vifs(node)) == (204, [vif])


def test_attaches_to_a_busy_node_wait_their_turn(lab, live, background):
    node = live(*["slow:0.2"] * 4)
    vifs = [lab.vif() for _ in range(4)]
    replies = [background(lab.attach, node, vif) for vif in vifs]
    assert [reply.result().status for reply in replies] == [204] * 4
    assert sorted(lab.vifs(node)) == sorted(vifs)
    assert len({lab.neutron_port(vif)["mac_address"] for vif in vifs}) == 4
    assert {lab.neutron_port(vif)["status"] for vif in vifs} == {"ACTIVE"}


def test_rival_nodes_get_one_vif_once(lab, live, background):
    nodes, vif = [live() for _ in range(6)], lab.vif()
    statuses = [reply.result().status for reply in [background(lab.attach, n, vif) for n in nodes]]
    assert sorted(statuses) == [204] + [400] * 5
    assert lab.neutron_port(vif)["binding:host_id"] == nodes[statuses.index(204)]


def test_a_vif_on_another_node_is_untouched(lab, neutron, live):
    first, second, vif = live(), live(), lab.vif()
    lab.attach(first, vif).ok()
    before = lab.neutron_port(vif)
    assert refusal(lab.attach(second, vif)) == (400, "vif_held_elsewhere")
    assert refusal(lab.detach(second, vif)) == (400, "vif_not_attached")
    assert lab.neutron_port(vif) == before


def test_a_port_bound_to_another_host_is_not_taken(lab, neutron, live):
    vif = lab.vif(**{"binding:host_id": "hypervisor-1"})
    assert refusal(lab.attach(live(), vif)) == (400, "vif_held_elsewhere")
    assert neutron.writes(vif) == []


def test_a_port_that_another_host_took_is_not_unbound(lab, neutron):
    node, vif = lab.node(), lab.vif()
    lab.port(node)
    lab.attach(node, vif).ok()
    taken = {"binding:host_id": "hypervisor-1", "binding:vnic_type": "normal"}
    neutron.api.put(f"/v2.0/ports/{vif}", {"port": taken}).ok()
    assert lab.detach(node, vif).status == 204
    assert lab.neutron_port(vif)["binding:host_id"] == "hypervisor-1"


def test_the_holder_of_the_mac_is_named_and_nothing_changes(lab, api):
    node, vif = lab.node(), lab.vif()
    holder = lab.vif(mac_address=mac_of(api, lab.port(node)))
    before = lab.neutron_port(vif)
    reply = lab.attach(node, vif)
    assert refusal(reply) == (400, "mac_in_use")
    assert holder in reply.error["faultstring"]
    assert (lab.neutron_port(vif), lab.vif_state(vif)) == (before, None)


def test_each_unusable_nic_has_its_reason(lab, api):
    node, vif = lab.node(), lab.vif()
    assert "has no ports" in lab.attach(node, vif).error["faultstring"]
    bare = mac_of(api, lab.port(node, local_link_connection={}))
    astray = mac_of(api, lab.port(node, physical_network="physnet2"))
    text = lab.attach(node, vif).error["faultstring"]
    assert f"{bare} has no local_link_connection" in text
    assert f"{astray} is on physical network physnet2, not physnet1" in text
    typo = str(uuid.uuid4())
    assert f"has no port {typo}" in lab.attach(node, vif, port_uuid=typo).error["faultstring"]


def test_a_bond_sends_both_links_and_its_group(lab, api):
    node, vif = lab.node(), lab.vif()
    group = lab.group(node, members=2, mode="802.3ad", properties={"miimon": 100})
    lab.set_target(node, "tenant")
    lab.attach(node, vif).ok()
    profile = lab.neutron_port(vif)["binding:profile"]
    members = api.get(f"/v1/portgroups/{group}/ports/detail").ok()["ports"]
    assert profile["local_link_information"] == [m["local_link_connection"] for m in members]
    assert profile["local_group_information"] == {
        "id": group,
        "name": None,
        "bond_mode": "802.3ad",
        "bond_properties": {"bond_miimon": 100},
    }
    assert record(api, vif)["portgroup_uuid"] == group


def test_on_a_routed_network_the_fixed_ip_picks_the_nic(lab, api):
    network = lab.network()
    subnet = lab.subnet(network, segment_id=lab.segment(network, "physnet2"))
    vif = lab.vif(network_id=network, fixed_ips=[{"subnet_id": subnet}])
    node = lab.node()
    lab.port(node)
    on_b = lab.port(node, physical_network="physnet2", pxe_enabled=False)
    lab.attach(node, vif).ok()
    assert record(api, vif)["port_uuid"] == on_b


def test_a_segment_added_since_the_last_attach_counts_at_once(lab):
    network = lab.network()
    nodes = {name: lab.node() for name in ("first", "old", "new")}
    for name, node in nodes.items():
        lab.port(node, physical_network="physnet2" if name == "new" else "physnet1")
    lab.attach(nodes["first"], lab.vif(network_id=network)).ok()
    unpinned = lab.vif(network_id=network)
    subnet = lab.subnet(network, segment_id=lab.segment(network, "physnet2"))
    pinned = lab.vif(network_id=network, fixed_ips=[{"subnet_id": subnet}])

    assert lab.attach(nodes["old"], pinned).status == 400
    lab.attach(nodes["new"], unpinned).ok()

    assert (lab.vifs(nodes["old"]), lab.vifs(nodes["new"])) == ([], [unpinned])
    lab.assert_unbound(pinned)


@pytest.mark.parametrize("other_physnet", ["physnet1", None])
def test_a_segment_deleted_since_the_last_attach_wins_no_nic(lab, api, neutron, other_physnet):
    network, first, node = lab.network(), lab.node(), lab.node()
    segment = lab.segment(network, "physnet2")
    lab.port(first)
    lab.port(node, physical_network="physnet2")
    reachable = lab.port(node, physical_network=other_physnet)
    lab.attach(first, lab.vif(network_id=network)).ok()
    neutron.api.delete(f"/v2.0/segments/{segment}").ok()
    vif = lab.vif(network_id=network)

    lab.attach(node, vif).ok()

    assert record(api, vif)["port_uuid"] == reachable


def test_a_deferred_ip_is_allocated_without_touching_a_switch(lab, neutron):
    network = lab.network(None)
    lab.subnet(network, segment_id=lab.segment(network, "physnet1"))
    node, vif = lab.node(), lab.vif(network_id=network)
    lab.port(node)
    assert lab.neutron_port(vif)["fixed_ips"] == []
    lab.attach(node, vif).ok()
    assert lab.neutron_port(vif)["fixed_ips"] != []
    assert neutron.peaks() == {}


def test_a_smart_nic_binds_to_its_own_host_without_events(lab):
    node, vif = lab.node(), lab.vif()
    wiring = {"hostname": "dpu-7", "port_id": "late:0.2"}
    lab.port(node, is_smartnic=True, local_link_connection=wiring)
    lab.set_target(node, "tenant")
    lab.attach(node, vif).ok()
    bound = lab.neutron_port(vif)
    assert (bound["binding:host_id"], bound["binding:vnic_type"]) == ("dpu-7", "smart-nic")
    lab.detach(node, vif).ok()
    lab.assert_unbound(vif)


def test_only_binding_fields_of_the_vif_itself_are_written(lab, neutron, live):
    """A trunk's subports, and the port's device, are thus left alone."""
    node = live()
    parent = lab.vif(device_id="instance", device_owner="compute:nova")
    lab.attach(node, parent).ok()
    lab.detach(node, parent).ok()
    writes = neutron.writes(parent)
    assert {key for call in writes for key in call.body["port"]} == {
        "mac_address",
        "binding:host_id",
        "binding:profile",
        "binding:vnic_type",
    }


def test_switch_id_reaches_neutron_in_one_form(lab):
    node, vif = lab.node(), lab.vif()
    lab.port(node, local_link_connection=link(switch_id="AABB.CCDD.EE01"))
    lab.set_target(node, "tenant")
    lab.attach(node, vif).ok()
    (sent,) = lab.neutron_port(vif)["binding:profile"]["local_link_information"]
    assert sent["switch_id"] == "aa:bb:cc:dd:ee:01"


def test_flat_reports_a_failed_binding_without_failing(lab, api, live):
    node, vif = live("fail", network_interface="flat"), lab.vif()
    assert lab.attach(node, vif).status == 204
    assert "binding_failed" in record(api, vif)["reason"]
    assert lab.node_network(node)["state"] == "ready"


def test_async_attach_and_detach(lab, api, neutron, live):
    node, vif = live(), lab.vif()
    held = neutron.hold("PUT", vif)
    reply = lab.attach(node, vif, ASYNC)
    assert reply.status == 202
    location = reply.headers["Location"]
    held.wait()
    assert api.get(f"{location}?wait=active&timeout=0.1").ok()["state"] == "binding"
    held.release()
    assert api.get(f"{location}?wait=active&timeout=30").ok()["state"] == "active"
    assert lab.detach(node, vif, ASYNC).status == 202
    assert api.get(f"{location}?wait=detached&timeout=30").ok()["state"] == "detached"
    lab.assert_unbound(vif)


def test_a_failed_async_attach_tells_its_waiter_why(lab, api, live):
    node, vif = live("fail"), lab.vif()
    location = lab.attach(node, vif, ASYNC).headers["Location"]
    eventually(lambda: lab.vif_state(vif) is None)
    shown = api.get(f"{location}?wait=active&timeout=30").ok()
    assert shown["state"] == "error"
    assert "binding_failed" in shown["reason"]


def test_a_detach_cancels_a_pending_attach(lab, live, background):
    node, vif = live("late:600"), lab.vif()
    attach = background(lab.attach, node, vif)
    eventually(lambda: lab.neutron_port(vif)["binding:vif_type"] == "other")
    assert lab.detach(node, vif).status == 204
    assert refusal(attach.result()) == (400, "attach_cancelled")
    lab.assert_unbound(vif)


def test_a_dry_run_explains_and_changes_nothing(lab, api, neutron):
    node, vif = lab.node(), lab.vif()
    plain, pxe = lab.port(node, pxe_enabled=False), lab.port(node)
    answer = api.post(f"/v1/nodes/{node}/vifs?dry_run=true", {"id": vif}).ok()
    assert [(nic["uuid"], nic["chosen"]) for nic in answer["nics"]] == [(pxe, True), (plain, False)]
    assert "ranks below" in answer["nics"][1]["reason"]
    assert (lab.vifs(node), neutron.writes(vif)) == ([], [])
