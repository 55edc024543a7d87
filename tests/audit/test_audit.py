"""Each kind of fault is found, left alone by the audit, and repaired only on request."""

import uuid

import pytest

from tests.support.http import eventually, query
from tests.support.lab import fresh_mac, fresh_name

HOST, PROFILE = "binding:host_id", "binding:profile"


def audit(lab, node=None):
    return lab.api.get(query("/v1/audit", node=node)).ok()["findings"]


def kinds(lab, node):
    return [(each["kind"], each["vif"]) for each in audit(lab, node)]


def repair(lab, **body):
    return lab.api.post("/v1/audit/repair", body).ok()["findings"]


def results(lab, **body):
    return [each["result"] for each in repair(lab, **body)]


def change(lab, vif, fields):
    lab.neutron.api.put(f"/v2.0/ports/{vif}", {"port": fields}).ok()


def bound_to(host, lab):
    profile = {"local_link_information": [lab.link()]}
    return {HOST: host, "binding:vnic_type": "baremetal", PROFILE: profile}


def attached(lab, target="tenant", **port_fields):
    node, vif = lab.node(), lab.vif()
    lab.port(node, **port_fields)
    lab.attach(node, vif).ok()
    lab.set_target(node, target)
    return node, vif


def observe(lab, node, **fields):
    lab.api.put(f"/v1/nodes/{node}/network", {"managed": False, **fields}).ok()


@pytest.mark.parametrize("interface", ["neutron", "flat"])
def test_a_sound_node_has_no_findings_on_any_network(lab, interface):
    node = lab.node(network_interface=interface)
    lab.port(node, extra={"client-id": "ff:00:01"})
    lab.group(node, members=2)
    for vif in (lab.vif(), lab.vif()):
        lab.attach(node, vif).ok()
    for target in ("none", "cleaning", "tenant", "provisioning", "tenant"):
        lab.set_target(node, target)
        assert audit(lab, node) == [], target
    observe(lab, node)
    assert audit(lab, node) == []


def test_a_port_that_is_gone_frees_its_nic(lab):
    node, vif = attached(lab)
    lab.neutron.api.delete(f"/v2.0/ports/{vif}").ok()
    assert kinds(lab, node) == [("port_gone", vif)]
    assert lab.vifs(node) == [vif]
    assert results(lab, node=node) == ["repaired"]
    assert lab.vifs(node) == []
    lab.attach(node, lab.vif()).ok()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ({HOST: ""}, "no host"),
        ({PROFILE: {"local_link_information": [{"port_id": "x"}]}}, "another binding profile"),
        ({"mac_address": "52:54:00:0d:1f:70"}, "the MAC address 52:54:00:0d:1f:70"),
        ({"status": "DOWN"}, "the status DOWN"),
        ({"extra_dhcp_opts": []}, "no DHCP client id"),
    ],
)
def test_drift_is_reported_and_then_rebound(lab, damage, words):
    node, vif = attached(lab, extra={"client-id": "ff:00:02"})
    before = lab.neutron_port(vif)
    lab.neutron.force(vif, **damage)
    if HOST in damage:
        lab.neutron.force(vif, status="DOWN", **{"binding:vif_type": "unbound"})
    lab.neutron.reset_calls()
    [finding] = audit(lab, node)
    assert (finding["kind"], finding["vif"], finding["node_uuid"]) == ("drift", vif, node)
    assert words in finding["detail"]
    assert finding in audit(lab)
    assert results(lab, findings=[finding], dry_run=True) == ["would_repair"]
    assert lab.neutron.writes() == []
    assert lab.history(node=node, action="repair") == []

    assert results(lab, findings=[finding["id"]]) == ["repaired"]
    after = lab.neutron_port(vif)
    for key in (HOST, PROFILE, "mac_address", "status", "extra_dhcp_opts"):
        assert after[key] == before[key]
    assert lab.vif_state(vif) == "active"
    [entry] = lab.history(node=node, action="repair")
    assert (entry["vif"], entry["code"]) == (vif, "drift")
    assert results(lab, findings=[finding]) == ["resolved"]


def test_a_vif_that_should_be_off_the_wire_is_taken_off(lab):
    node, vif = attached(lab, "none")
    change(lab, vif, bound_to(node, lab))
    assert results(lab, node=node) == ["repaired"]
    assert lab.neutron_port(vif)["binding:vif_type"] == "unbound"
    assert lab.vif_state(vif) == "attached"


def test_a_repair_that_the_switch_refuses_says_so(lab):
    node, vif = attached(lab, local_link_connection=lab.link(port_id="worn"))
    change(lab, vif, {HOST: ""})
    lab.neutron.configure(refused_ports=["worn"])
    [outcome] = repair(lab, node=node)
    assert outcome["result"] == "failed"
    assert "could not bind" in outcome["reason"]
    lab.neutron.configure(refused_ports=[])
    assert results(lab, node=node) == ["repaired"]


def test_a_port_of_another_host_is_never_touched(lab):
    node, vif = attached(lab)
    mac = fresh_mac()
    lab.port(node, address=mac)
    change(lab, vif, bound_to("elsewhere", lab))
    squatter = lab.vif(mac_address=mac, **bound_to("elsewhere", lab))
    lab.neutron.reset_calls()
    assert kinds(lab, node) == [("drift", vif), ("stale_mac", squatter)]
    assert results(lab, node=node) == ["skipped", "skipped"]
    assert lab.neutron.writes() == []


def test_a_binding_with_no_record_is_unbound_even_if_neutron_fails_at_first(lab):
    node, mac = lab.node(), fresh_mac()
    lab.port(node, address=mac)
    stray = lab.vif(mac_address=mac, **bound_to(node, lab))
    assert kinds(lab, node) == [("unrecorded_binding", stray)]
    lab.neutron.fail("PUT", stray, status=500, times=None)
    assert results(lab, node=node) == ["pending"]
    assert lab.vifs(node) == []
    lab.neutron.clear_faults()
    eventually(lambda: lab.vif_state(stray) is None)
    lab.assert_unbound(stray)
    assert lab.neutron_port(stray)["mac_address"] != mac
    assert [each["action"] for each in lab.history(vif=stray)][-1] == "detach"


def test_a_stale_port_gives_back_the_mac_address(lab):
    node, mac, vif = lab.node(), fresh_mac(), lab.vif()
    lab.port(node, address=mac)
    stale = lab.vif(mac_address=mac)
    assert lab.attach(node, vif).error["code"] == "mac_in_use"
    assert kinds(lab, node) == [("stale_mac", stale)]
    assert results(lab, node=node) == ["repaired"]
    lab.assert_unbound(stale)
    lab.attach(node, vif).ok()


def test_only_leaked_temporary_ports_are_deleted(lab):
    node, lost_node = lab.node(), str(uuid.uuid4())
    lab.port(node)
    lab.set_target(node, "cleaning")
    [in_use] = lab.neutron_ports(device_id=node)
    marks = {"name": f"ironic-vif-{uuid.uuid4()}", "device_owner": "baremetal:none"}
    leak, orphan = lab.vif(device_id=node, **marks), lab.vif(device_id=lost_node, **marks)
    outcomes = {each["vif"]: each["result"] for each in repair(lab, kinds=["leaked_port"])}
    assert outcomes == {leak: "repaired", orphan: "skipped"}
    assert lab.neutron_port(leak) is None
    assert lab.neutron_port(orphan)
    assert lab.neutron_ports(device_id=node) == [in_use]
    assert lab.node_network(node)["state"] == "ready"


def test_two_nics_on_one_switch_port(lab):
    first, second, third = lab.node(), lab.node(), lab.node()
    link, mac = lab.link(port_id="Eth1/1"), fresh_mac()
    lab.port(first, local_link_connection=link)
    lab.port(second, address=mac, local_link_connection={**link, "port_id": "eth1/1"})
    lab.port(third, local_link_connection={**link, "port_id": "Eth1/2"})
    for name in ("leaf-a", "leaf-b"):
        dummy = lab.link(switch_id="00:00:00:00:00:00", switch_info=name, port_id="1")
        lab.port(third, local_link_connection=dummy)
    [finding] = audit(lab, first)
    assert (finding["kind"], finding["repair"]) == ("shared_switch_port", None)
    assert f"{mac} of node {second}" in finding["detail"]
    assert {each["node_uuid"] for each in audit(lab)} & {first, second, third} == {first, second}


def test_a_switch_port_is_shared_even_if_one_link_has_only_the_switchs_name(lab):
    cable = lab.link(switch_info=fresh_name("leaf"))
    first, second = lab.node(), lab.node()
    lab.port(first, local_link_connection=cable)
    lab.port(second, local_link_connection={k: cable[k] for k in ("switch_info", "port_id")})

    for node in (first, second):
        assert [each["kind"] for each in audit(lab, node)] == ["shared_switch_port"]


def test_work_in_flight_is_no_finding_until_it_is_stuck(start_service):
    lab = start_service({"conductor": {"poll_interval": 0.1, "unbind_wait": 0.3}}).lab
    node, vif = attached(lab, "none")
    held = lab.neutron.hold("PUT", vif, apply=True)
    lab.set_target(node, "tenant", wait=False)
    held.wait()
    assert audit(lab, node) == []
    held.release()
    assert lab.node_network(node, wait="ready")["state"] == "ready"

    lab.neutron.fail("PUT", vif, status=500, times=None)
    assert lab.detach(node, vif).status == 503
    [finding] = eventually(lambda: audit(lab, node))
    assert (finding["kind"], finding["vif"]) == ("stuck", vif)
    eventually(lambda: "Neutron answered 500" in audit(lab, node)[0]["detail"])
    assert results(lab, node=node) == ["skipped"]
    lab.neutron.clear_faults()
    eventually(lambda: lab.vif_state(vif) is None)


def test_a_detach_during_the_audit_is_no_drift(lab, background):
    node, vif = attached(lab)
    held = lab.neutron.hold("GET", "device_id=")
    findings = background(audit, lab, node)
    held.wait()
    lab.detach(node, vif).ok()
    lab.attach(node, lab.vif()).ok()
    held.release()
    assert findings.result() == []


def test_a_repair_checks_again_before_it_writes(lab, background):
    node = lab.node()
    stray = lab.vif(**bound_to(node, lab))
    held = lab.neutron.hold("GET", "host_id=", skip=1)
    outcome = background(results, lab, node=node)
    held.wait()
    change(lab, stray, {HOST: "elsewhere"})
    held.release()
    assert outcome.result() == ["resolved"]
    assert lab.neutron.writes() == []


def test_an_observed_node_is_audited_and_never_repaired(lab):
    node, vif = attached(lab)
    observe(lab, node, vifs=[])
    lab.neutron.reset_calls()
    [finding] = audit(lab, node)
    assert (finding["kind"], finding["vif"], finding["repair"]) == ("unrecorded_binding", vif, None)
    assert results(lab, findings=[finding]) == ["skipped"]
    assert lab.neutron.writes() == []


def test_an_outage_is_never_taken_for_missing_ports(lab):
    node, vif = attached(lab)
    with lab.neutron.outage():
        assert lab.api.get("/v1/audit").status == 503
        assert lab.api.post("/v1/audit/repair", {"node": node}).status == 503
    lab.neutron.fail("GET", status=404, times=None)
    assert lab.api.get("/v1/audit").status == 502
    assert lab.vif_state(vif) == "active"


def test_an_empty_selection_repairs_nothing(lab):
    node = lab.node()
    stray = lab.vif(**bound_to(node, lab))
    for body in ({"findings": []}, {"kinds": []}, {"kinds": ["drift"], "node": node}):
        assert repair(lab, **body) == []
    assert lab.neutron_port(stray)[HOST] == node


@pytest.mark.parametrize(
    "body",
    [[], {"dryrun": True}, {"dry_run": 3}, {"kinds": ["x"]}, {"findings": "x"}, {"findings": [{}]}],
)
def test_a_bad_body_is_refused(lab, body):
    assert lab.api.post("/v1/audit/repair", body).status == 400
    assert lab.neutron.call_count() == 0


def test_an_unknown_node_is_not_found(lab):
    assert lab.api.get("/v1/audit?node=nobody").status == 404
    assert lab.api.post("/v1/audit/repair", {"node": "nobody"}).status == 404


def test_vifs_on_a_node_that_should_not_have_them(lab):
    node = lab.live_node("eth0", "eth1", lessee="alpha")
    own, foreign = lab.vif(project_id="alpha"), lab.vif(project_id="beta")
    for vif in (own, foreign):
        lab.attach(node, vif).ok()

    def found():
        findings = lab.api.get(f"/v1/audit?names={node}&lessee=alpha").ok()["findings"]
        return {(each["kind"], each["vif"], each["repair"]) for each in findings}

    assert found() == {("other_project", foreign, None)}
    lab.detach(node, foreign).ok()
    lab.api.patch(f"/v1/nodes/{node}", [{"op": "add", "path": "/retired", "value": True}]).ok()
    assert found() == {("retired_node", own, None)}


def test_a_port_that_is_deleted_between_two_pages_hides_no_other(lab, background):
    node = lab.node()
    first, second, *rest = sorted(lab.vif(**{HOST: node}) for _ in range(5))
    lab.neutron.configure(page_size=2)
    next_page = lab.neutron.hold("GET", f"marker={second}")

    found = background(kinds, lab, node)
    next_page.wait()
    lab.neutron.api.delete(f"/v2.0/ports/{second}").ok()
    next_page.release()

    assert sorted(found.result()) == [("unrecorded_binding", vif) for vif in (first, *rest)]
