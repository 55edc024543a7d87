"""One request sets a node's lessee, VIFs and target."""

import pytest

from tests.api.common import add
from tests.handover import racks
from tests.handover.racks import give, put, vif
from tests.support.fake_switch import CLOSED, FakeSwitch
from tests.support.http import eventually
from tests.support.lab import fresh_name
from tests.support.switch_nodes import link, nic_of


def states(lab, node):
    return [(each["vif"]["vlan"], each["state"]) for each in lab.node_network(node)["vifs"]]


def test_the_old_networks_leave_every_port_before_a_new_one_goes_on_any(rack, lab, switch):
    (node,) = rack.add(nics=2)
    give(lab, node, lessee="acme", target="tenant", vifs=[vif(100), vif(101)])
    switch.deaf = rack.ports[node][1:]

    put(lab, node, lessee="bolt", vifs=[vif(200)]).ok()

    eventually(lambda: states(lab, node) == [(101, "detaching"), (200, "attaching")])
    waited = lab.node_network(node, wait="ready", timeout=0.3)
    assert (waited["lessee"], waited["state"]) == ("bolt", "changing")
    assert rack.wire(node) == [CLOSED, (101, set())]
    switch.deaf = ()
    assert lab.node_network(node, wait="ready")["state"] == "ready"
    assert rack.wire(node) == [(200, set()), CLOSED]


def test_an_id_keeps_its_place_while_its_vlan_or_its_nic_changes(rack, lab, switch):
    node, other = rack.add(2, nics=2, lessee="acme")
    web = vif(100)
    (first,) = give(lab, node, target="tenant", vifs=[web])["vifs"]
    switch.deaf = rack.ports[node]

    put(lab, node, vifs=[{**web, "vlan": 110}]).ok()
    put(lab, node, vifs=[{**web, "vlan": 120}]).ok()

    assert states(lab, node) == [(100, "detaching"), (120, "attaching")]
    assert put(lab, other, vifs=[web]).error["code"] == "vif_held_elsewhere"
    switch.deaf = ()
    (second,) = lab.node_network(node, wait="ready")["vifs"]
    assert (second["id"], rack.wire(node)) == (web["id"], [(120, set()), CLOSED])
    assert second["generation"] > first["generation"]

    nic = lab.api.get(f"/v1/nodes/{node}/ports").ok()["ports"][1]["uuid"]
    give(lab, node, vifs=[{**web, "vlan": 120, "port_uuid": nic}])
    assert rack.wire(node) == [CLOSED, (120, set())]


def test_a_detach_also_takes_the_vif_that_waits_for_the_id(rack, lab, switch):
    (node,) = rack.add()
    give(lab, node, target="tenant", vifs=[web := vif(100)])
    switch.deaf = rack.ports[node]
    put(lab, node, vifs=[{**web, "vlan": 110}]).ok()

    lab.detach(node, web["id"], {"Prefer": "respond-async"}).ok()

    switch.deaf = ()
    assert (lab.node_network(node, wait="ready")["vifs"], rack.wire(node)) == ([], [CLOSED])


def test_what_does_not_reach_the_wire_changes_in_place(rack, lab, switch):
    (node,) = rack.add()
    web, storage = vif(100), vif(101, tagged=True)
    (before, _) = give(lab, node, target="tenant", vifs=[web, storage])["vifs"]
    web |= {"dns": ["192.0.2.53"], "addresses": ["192.0.2.5/24"], "gateway": "192.0.2.1"}
    writes = len(switch.writes)

    (step,) = put(lab, node, dry_run=True, vifs=[web, storage]).ok()["steps"]
    (after, _) = give(lab, node, vifs=[web, storage])["vifs"]

    assert (step["action"], step["interrupts"], len(switch.writes)) == ("change", False, writes)
    assert (after["vif"], after["fixed_ips"]) == (web, [{"ip_address": "192.0.2.5"}])
    assert "192.0.2.53" in lab.api.get(f"/v1/nodes/{node}/network/config").text
    (after, _) = give(lab, node, vifs=[web, vif(102, tagged=True)])["vifs"]
    assert (after["generation"], rack.wire(node)) == (before["generation"], [(100, {102})])


def test_a_bind_that_fails_leaves_the_node_failed(rack, lab, switch):
    (node,) = rack.add()
    give(lab, node, target="tenant")
    switch.refused = rack.ports[node]

    put(lab, node, lessee="bolt", vifs=[vif(200)]).ok()

    assert lab.node_network(node, wait="ready")["state"] == "failed"
    assert states(lab, node) == [(200, "error")]
    assert node in lab.api.get("/v1/attention").text
    switch.refused = ()
    give(lab, node, target="tenant")
    assert rack.wire(node) == [(200, set())]


@pytest.mark.slow
def test_a_switch_port_that_the_switch_lacks_is_refused(lab, switch):
    node = lab.node(network_interface="switch")
    new = lab.port(node, local_link_connection=link(switch, switch.add_port()))
    absent = lab.port(node, local_link_connection=link(switch, "absent"))
    give(lab, node, target="tenant", vifs=[vif(100, port_uuid=new)])

    refused = put(lab, node, vifs=[vif(101, port_uuid=absent)])

    assert (refused.status, "no port 'absent'" in refused.text) == (400, True)
    assert states(lab, node) == [(100, "active")]


def test_the_etag_is_of_what_a_request_sets(rack, lab, switch):
    (node,) = rack.add()

    def etag():
        return lab.api.get(f"/v1/nodes/{node}/network").headers["ETag"]

    first = etag()
    switch.open.clear()
    put(lab, node, {"If-Match": f'"other", {first}'}, target="tenant", vifs=[vif(100)]).ok()
    second = etag()
    switch.open.set()
    lab.node_network(node, wait="ready")

    assert first != second == etag() == rack.rows()[node]["etag"]
    for stale in (first, f"W/{second}", "nonsense"):
        assert put(lab, node, {"If-Match": stale}, target="none").status == 412
    assert put(lab, node, {"If-Match": first}, dry_run=True, target="none").status == 412
    assert put(lab, node, {"If-Match": "*"}, lessee="acme").status == 202
    assert etag() != second


def test_a_lease_does_not_pass_with_the_last_lessee_s_vifs(rack, lab, switch):
    (node,) = rack.add()
    lab.attach(node, "early-" + node, vlan=100).ok()
    lab.api.patch(f"/v1/nodes/{node}", [add("/lessee", "acme")]).ok()

    for lessee in (None, "bolt"):
        patched = lab.api.patch(f"/v1/nodes/{node}", [add("/lessee", lessee)])
        for reply in (patched, put(lab, node, lessee=lessee, target="cleaning")):
            assert (reply.status, reply.error["code"]) == (409, "lessee_has_vifs")
        imported = lab.api.post("/v1/inventory", {"nodes": [{"name": node, "lessee": lessee}]})
        assert (imported.status, "lessee's VIFs" in imported.text) == (400, True)
    assert (rack.rows()[node]["lessee"], rack.rows()[node]["target"]) == ("acme", "none")

    # A VIF that is being detached is no bar, but the next lessee's waits for it.
    give(lab, node, target="tenant")
    switch.deaf = rack.ports[node]
    lab.detach(node, "early-" + node, {"Prefer": "respond-async"}).ok()
    lab.api.patch(f"/v1/nodes/{node}", [add("/lessee", "bolt")]).ok()
    assert lab.attach(node, fresh_name(), vlan=200, tagged=True).error["code"] == "detach_pending"


def test_a_vif_that_is_named_passes_to_the_next_lessee(rack, lab):
    (node,) = rack.add()
    (before,) = give(lab, node, lessee="acme", target="tenant", vifs=[web := vif(100)])["vifs"]

    (after,) = give(lab, node, lessee="bolt", vifs=[web])["vifs"]

    assert after["generation"] == before["generation"]
    held = lab.api.get(f"/v1/usage?node={node}&kind=vlan").ok()["usage"]
    assert [(each["lessee"], bool(each["end"])) for each in held] == [
        ("acme", True),
        ("bolt", False),
    ]
    assert put(lab, node, lessee="acme").status == 409


def test_vifs_that_outlast_a_lease_stay_the_last_lessee_s(rack, lab):
    (node,) = rack.add()
    give(lab, node, lessee="acme", target="tenant", vifs=[kept := vif(100)])
    give(lab, node, lessee=None, target="cleaning", vifs=[kept])

    assert put(lab, node, lessee="bolt", target="tenant").error["code"] == "lessee_has_vifs"

    steps = put(lab, node, dry_run=True, lessee="bolt", vifs=[kept]).ok()["steps"]
    assert [each["action"] for each in steps] == ["lease", "pass"]


@pytest.mark.parametrize("by_patch", [False, True])
def test_the_last_lessee_s_boot_options_end_with_its_lease(rack, lab, by_patch):
    (node,) = rack.add()
    options = [{"opt_name": "67", "opt_value": "http://acme.example/boot"}]
    give(lab, node, lessee="acme", target="provisioning", dhcp_options=options)

    if by_patch:
        lab.api.patch(f"/v1/nodes/{node}", [add("/lessee", "bolt")]).ok()
    else:
        put(lab, node, lessee="bolt", vifs=[]).ok()

    [service_port] = lab.node_network(node, wait="ready")["service_ports"]
    assert service_port["vif"]["dhcp_options"] == []


@pytest.mark.parametrize("lessee", ["acme", "bolt"])
def test_new_vifs_are_tried_on_a_node_that_failed_on_the_old(rack, lab, switch, lessee):
    (node,) = rack.add()
    give(lab, node, lessee="acme", target="none", vifs=[vif(100)])
    switch.refused = rack.ports[node]
    put(lab, node, target="tenant").ok()
    assert lab.node_network(node, wait="failed")["state"] == "failed"
    switch.refused = ()

    give(lab, node, lessee=lessee, vifs=[vif(200)])

    assert rack.wire(node) == [(200, set())]


def test_an_observed_node_is_not_managed_with_an_earlier_lessee_s_vifs(rack, lab):
    (node,) = rack.add()
    give(lab, node, lessee="acme", target="tenant", vifs=[vif(100)])
    give(lab, node, managed=False)
    give(lab, node, lessee="bolt")

    assert put(lab, node, managed=True).error["code"] == "lessee_has_vifs"


def test_an_observed_node_follows_its_manager(rack, lab):
    (node,) = rack.add(lessee="acme")
    record = {"id": fresh_name(), "port_uuid": nic_of(lab, node).rpartition("/")[2]}
    put(lab, node, managed=False, vifs=[record]).ok()

    lab.api.patch(f"/v1/nodes/{node}", [add("/lessee", "bolt")]).ok()

    assert put(lab, node, vifs=[{**record, "vlan": 100}]).status == 400
    assert lab.vifs(node) == [record["id"]]


def test_a_neutron_port_follows_one_that_has_the_nic_s_address(lab):
    node = lab.live_node()
    (nic,) = lab.api.get(f"/v1/nodes/{node}/ports").ok()["ports"]
    old, new, disabled = lab.vif(mac_address=nic["address"]), lab.vif(), lab.vif()
    lab.disable(disabled)
    give(lab, node, lessee="acme", vifs=[{"id": old}])

    assert put(lab, node, vifs=[{"id": disabled}]).error["code"] == "vif_disabled"
    give(lab, node, lessee="bolt", vifs=[{"id": new}])

    lab.assert_unbound(old)
    port = lab.neutron_port(new)
    assert (port["status"], port["mac_address"]) == ("ACTIVE", nic["address"])
    give(lab, node, target="none", vifs=[{"id": old}])
    assert lab.neutron_port(old)["binding:host_id"] == node


def test_an_interface_that_keeps_no_records_takes_the_request(lab):
    node = lab.node(network_interface="noop")
    body = {"lessee": "acme", "vifs": [vif(100)], "target": "tenant"}

    steps = put(lab, node, dry_run=True, **body).ok()["steps"]

    assert [step["action"] for step in steps] == ["lease", "attach", "move"]
    assert give(lab, node, **body)["lessee"] == "acme"


def test_a_controller_hears_of_the_old_vlan_and_then_of_the_new(lab):
    node = lab.node(network_interface="standalone")
    lab.port(node)
    web = vif(100)

    def report(name, status):
        seen = lab.api.get(f"/v1/vifs/{web['id']}").ok()
        event = {"event": name, "port_id": web["id"], "mac_address": seen["address"]}
        lab.api.post("/v1/events", {"events": [{**event, "status": status}]}).ok()
        return seen["state"], seen["vif"]["vlan"]

    put(lab, node, target="tenant", vifs=[web]).ok()
    assert report("network.bind_port", "ACTIVE") == ("binding", 100)
    put(lab, node, vifs=[{**web, "vlan": 200}]).ok()
    assert report("network.unbind_port", "DOWN") == ("detaching", 100)
    assert report("network.bind_port", "ACTIVE") == ("binding", 200)
    assert lab.node_network(node, wait="ready")["state"] == "ready"


@pytest.mark.slow
def test_a_crash_after_the_answer_needs_no_second_request(start_service):
    with FakeSwitch() as switch:
        config = racks.config(switch, **racks.SHORT_TIMEOUT)
        service = start_service(config, neutron=False, env=switch.env)
        rack, lab = racks.Rack(service.lab, switch), service.lab
        (node,) = rack.add()
        give(lab, node, lessee="acme", target="tenant", vifs=[web := vif(100)])
        switch.deaf = rack.ports[node]
        put(lab, node, lessee="bolt", vifs=[{**web, "vlan": 200}, vif(201, tagged=True)]).ok()

        service.kill()
        switch.deaf = ()
        service.start()

        eventually(lambda: lab.node_network(node)["state"] == "ready", 120)
        assert rack.wire(node) == [(200, {201})]
