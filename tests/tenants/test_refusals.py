"""What the conductor refuses a project, by every way in."""

import contextlib

import pytest

from tests.api.common import add, new_id, replace
from tests.support.fake_switch import SERVICE_VLANS
from tests.support.http import eventually
from tests.support.lab import fresh_mac, fresh_name
from tests.tenants.site import KINDS, Site

CABLE = "port:assign_switch_port"


def refused(reply, rule):
    assert (reply.status, f"baremetal:{rule} " in reply.text) == (403, True), reply.text


@contextlib.contextmanager
def unchanged(site, *nodes):
    root = site.lab("system-admin")

    def look():
        parts = ("", "/ports/detail", "/portgroups/detail", "/network", "/history")
        return [root.api.get(f"/v1/nodes/{node}{part}").ok() for node in nodes for part in parts]

    before = look()
    yield
    assert look() == before


@pytest.mark.parametrize("kind", [*KINDS, "flat", "noop"])
@pytest.mark.parametrize("query", ["", "?dry_run=true"])
def test_a_project_names_no_vlan_on_any_kind_of_node(site, blue, kind, query):
    node, vif = site.node(kind, owner="blue"), blue.vif(project_id="blue")

    with unchanged(site, node):
        reply = blue.api.post(f"/v1/nodes/{node}/vifs{query}", {"id": vif, "vlan": 100})

    refused(reply, "node:vif:attach:vlan")


def test_i2_an_attach_that_races_with_a_change_of_interface_joins_no_vlan(site, blue, background):
    node = site.node("noop", owner="blue")
    port = site.nics(node)[0]["local_link_connection"]["port_id"]
    before = site.switch.vlans(port)

    for kind in ["switch", "noop"] * 10:
        attach = background(blue.attach, node, "web", vlan=100)
        blue.api.patch(f"/v1/nodes/{node}", [replace("/network_interface", kind)]).ok()
        refused(attach.result(), "node:vif:attach:vlan")

    assert site.switch.vlans(port) == before


def test_a_request_that_waited_while_the_lease_ended_finds_no_node(site, root, blue, background):
    node, vif = site.node("neutron", lessee="blue"), blue.vif(project_id="blue")
    held = site.neutron.hold("GET", vif)
    attach = background(blue.attach, node, vif)
    held.wait()
    # An import does not queue behind the attach, as a patch would.
    root.api.post("/v1/inventory", {"nodes": [{"uuid": node, "lessee": "red"}]}).ok()
    held.release()

    assert attach.result().error["code"] == "node_not_found"
    assert (root.vifs(node), site.neutron.writes(vif)) == ([], [])
    assert root.history(vif=vif) == []


@pytest.mark.parametrize("option", ["provisioning_network", "cleaning_network"])
def test_i3_a_project_overrides_no_service_network(site, root, blue, option):
    theirs, node = root.network(project_id="red"), site.node("neutron", owner="blue")
    path, rule = f"/v1/nodes/{node}", "node:update:service_networks"
    own = site.node("neutron", owner="blue", driver_info={option: "servicing"})

    with unchanged(site, node, own):
        refused(
            site.lab("blue-member").api.patch(path, [add(f"/driver_info/{option}", theirs)]), rule
        )
        refused(blue.api.patch(f"/v1/nodes/{own}", [replace("/driver_info", {})]), rule)
    refused(blue.api.post("/v1/nodes", {"driver": "ipmi", "driver_info": {option: theirs}}), rule)

    blue.set_target(node, option.removesuffix("_network"))
    assert root.neutron_ports(network_id=theirs) == []
    blue.api.patch(f"/v1/nodes/{own}", [add("/driver_info/ipmi_address", "bmc")]).ok()


def test_a_patch_tells_a_lessee_nothing_of_driver_info(site, red):
    node = site.node("noop", owner="blue", lessee="red", driver_info={"there": 1})

    for change in (replace("/driver_info/there", 1), replace("/driver_info/absent", 1)):
        refused(red.api.patch(f"/v1/nodes/{node}", [change]), "node:update:driver_info")


def test_a_project_puts_no_switch_node_on_a_service_network(site, root, blue):
    node, other = site.node("switch", owner="blue"), site.node("noop", "cleaning", owner="blue")
    observed = site.node("switch", owner="blue")
    root.api.put(f"/v1/nodes/{observed}/network", {"managed": False}).ok()
    to_switch = [replace("/network_interface", "switch")]

    with unchanged(site, node, other, observed):
        for reply in (
            blue.api.put(f"/v1/nodes/{node}/network", {"target": "provisioning"}),
            blue.api.put(f"/v1/nodes/{observed}/network", {"target": "provisioning"}),
            blue.api.patch(f"/v1/nodes/{other}", to_switch),
        ):
            refused(reply, "node:network:set_service")

    root.set_target(node, "provisioning")
    port = site.nics(node)[0]["local_link_connection"]["port_id"]
    assert site.switch.vlans(port)[0] == SERVICE_VLANS["provisioning"]
    blue.set_target(node, "tenant")


@pytest.mark.parametrize("kind", KINDS)
def test_i4_a_project_claims_no_switch_port(site, blue, kind):
    node, storage = site.node(kind, owner="blue"), site.cable(vlan=50)
    [nic] = site.nics(node)
    new = {"node_uuid": node, "address": fresh_mac()}
    path, bond = f"/v1/ports/{nic['uuid']}", {"switch_bond": "po1"}
    group = blue.group(node)

    with unchanged(site, node):
        for reply in (
            blue.api.post("/v1/ports", {**new, "local_link_connection": storage}),
            blue.api.post("/v1/ports", {**new, "extra": {"client-id": "ff:00:01"}}),
            blue.api.patch(path, [replace("/local_link_connection", storage)]),
            blue.api.patch(path, [replace("/local_link_connection/port_id", storage["port_id"])]),
            blue.api.post("/v1/portgroups", {**new, "properties": bond}),
            blue.api.patch(f"/v1/portgroups/{group}", [replace("/properties", bond)]),
        ):
            refused(reply, CABLE)

    assert site.switch.vlans(storage["port_id"]) == (50, set())
    blue.api.patch(path, [add("/extra/a", 1), replace("/address", fresh_mac())]).ok()
    blue.port(node, local_link_connection={"network_type": "unmanaged"})


def test_a_refused_move_of_a_nic_detaches_nothing(site, root, blue):
    node, other = (site.node("switch", owner="blue") for _ in range(2))
    root.attach(node, fresh_name(), vlan=100).ok()
    blue.api.put(f"/v1/nodes/{node}/maintenance").ok()
    bond = root.group(other, properties={"switch_bond": "po1"})
    move = [replace("/node_uuid", other)]

    with unchanged(site, node, other):
        refused(blue.api.patch(f"/v1/ports/{site.nics(node)[0]['uuid']}", move), CABLE)
        refused(blue.api.patch(f"/v1/portgroups/{bond}", [replace("/node_uuid", node)]), CABLE)
        join = [replace("/portgroup_uuid", bond)]
        refused(blue.api.patch(f"/v1/ports/{site.nics(other)[0]['uuid']}", join), CABLE)

    blue.api.patch(f"/v1/ports/{blue.port(node, local_link_connection=None)}", move).ok()


def test_another_projects_port_does_not_replace_a_vif_in_extra(site, blue):
    node = site.node("neutron", owner="blue")
    mine, theirs, absent = blue.vif(project_id="blue"), blue.vif(project_id="red"), new_id()
    path = f"/v1/ports/{site.nics(node)[0]['uuid']}"
    blue.api.patch(path, [add("/extra/vif_port_id", mine)]).ok()
    site.lab("red-admin").attach(site.node("neutron", owner="red"), theirs).ok()

    seen, unseen = (blue.api.patch(path, [add("/extra/vif_port_id", v)]) for v in (theirs, absent))

    assert (seen.status, seen.text) == (400, unseen.text.replace(absent, theirs))
    assert blue.vif_state(mine) == "active"


def test_a_projects_event_changes_only_its_own_node(site, root):
    nodes = {project: site.node("standalone", owner=project) for project in ("blue", "red")}
    vifs = {project: fresh_name() for project in nodes}
    for project, node in nodes.items():
        root.attach(node, vifs[project]).ok()
    event = {"event": "network.delete_port", "mac_address": fresh_mac(), "status": "DOWN"}

    with unchanged(site, nodes["red"]):
        events = [{**event, "port_id": vif} for vif in vifs.values()]
        assert site.lab("blue-service").api.post("/v1/events", {"events": events}).status == 204

    assert root.vifs(nodes["blue"]) == []


def test_any_projects_service_user_may_speak_for_neutron(site, root):
    node, vif = site.node("neutron", owner="red"), root.vif(project_id="red")
    root.attach(node, vif).ok()
    site.neutron.api.delete(f"/v2.0/ports/{vif}").ok()
    event = {"event": "network.delete_port", "mac_address": fresh_mac(), "status": "DOWN"}

    site.lab("blue-service").api.post("/v1/events", {"events": [{**event, "port_id": vif}]}).ok()

    eventually(lambda: root.vifs(node) == [], timeout=10)


def test_an_operators_mistake_tells_a_project_nothing_of_another(site, root, blue):
    mine, theirs = site.node("neutron", owner="blue"), site.node("neutron", owner="red")
    root.attach(theirs, vif := root.vif(project_id="red")).ok()

    assert theirs in root.attach(mine, vif).text

    assert theirs in str(root.history(node=mine))
    told = str(blue.history()) + blue.api.get(f"/v1/nodes/{mine}/history?detail=true").text
    assert (theirs in told, vif in told) == (False, False)


def test_a_lessee_reads_nothing_of_the_owners_other_nodes(site, blue, red):
    leased, other = (
        site.node("standalone", owner="blue", lessee="red"),
        site.node("noop", owner="blue"),
    )
    spare = blue.port(other, local_link_connection=None)

    blue.api.patch(f"/v1/ports/{spare}", [replace("/node_uuid", leased)]).ok()
    assert blue.detach(leased, vif := fresh_name()).status == 400

    told = str(red.history(node=leased))
    assert (spare in told, other in told, vif in told) == (True, False, False)
    assert vif in str(blue.history(node=leased))


def test_a_policy_file_that_lets_projects_import_opens_nothing_else():
    with Site(policy='"baremetal:inventory:import": "role:admin"') as site:
        mine, theirs = site.node("noop", "cleaning", owner="blue"), site.node("noop", owner="red")
        leased = site.node("noop", owner="red", lessee="blue")
        cabled = {"address": fresh_mac(), "local_link_connection": site.cable()}
        override = {"driver_info": {"cleaning_network": "theirs"}}
        api = site.lab("blue-admin").api

        with unchanged(site, mine, theirs, leased):
            for entry, rule in (
                ({"uuid": theirs, "description": "x"}, "inventory:import"),
                ({"name": "new", "owner": "red"}, "inventory:import"),
                ({"name": "new", "owner": "blue", **override}, "node:update:service_networks"),
                ({"uuid": mine, **override}, "node:update:service_networks"),
                ({"uuid": mine, "owner": "red"}, "node:update:owner"),
                ({"uuid": mine, "network_interface": "switch"}, "node:network:set_service"),
                ({"uuid": mine, "ports": [cabled]}, CABLE),
                ({"uuid": leased, "ports": [{"address": fresh_mac()}]}, "port:create"),
            ):
                for query in ("", "?dry_run=true"):
                    refused(api.post(f"/v1/inventory{query}", {"nodes": [entry]}), rule)
            taken = {"uuid": mine, "ports": [{"address": site.nics(theirs)[0]["address"]}]}
            reply = api.post("/v1/inventory", {"nodes": [taken]})
            assert (reply.status, theirs in reply.text) == (400, False)

        api.post("/v1/inventory", {"nodes": [{"uuid": mine, "description": "x"}]}).ok()
