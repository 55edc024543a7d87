"""A VIF's id is its project's own."""

import pytest

from tests.api.common import every_page, replace
from tests.support.lab import fresh_mac, fresh_name

ASYNC = {"Prefer": "respond-async"}


@pytest.fixture
def twins(site, blue, red):
    """An id, and the nodes of blue and of red that both have a VIF with it."""
    vif, nodes = fresh_name("web"), [site.node("standalone", owner=p) for p in ("blue", "red")]
    blue.attach(nodes[0], vif).ok()
    red.attach(nodes[1], vif).ok()
    return vif, *nodes


def test_i6_a_project_neither_blocks_nor_detects_anothers_id(site, blue, red):
    used, unused = fresh_name("web"), fresh_name("web")
    blue.attach(site.node("standalone", owner="blue"), used).ok()

    def answers(vif):
        node = site.node("standalone", owner="red")
        replies = [
            red.api.get(f"/v1/vifs/{vif}"),
            red.api.get(f"/v1/vifs/{vif}?wait=detached"),
            red.api.get(f"/v1/vifs?marker={vif}"),
            red.attach(node, vif, ASYNC),
            red.detach(node, vif),
        ]
        return [(each.status, each.text.replace(vif, "")) for each in replies]

    assert answers(used) == answers(unused)
    assert blue.vif_state(used) == "active"


def test_within_a_project_an_id_is_on_one_nic(site, root, blue, twins):
    vif = twins[0]

    assert (
        blue.attach(site.node("standalone", owner="blue"), vif).error["code"]
        == "vif_held_elsewhere"
    )
    # An operator attaches for the node's lessee.
    leased = site.node("switch", owner="green", lessee="blue")
    assert root.attach(leased, vif, vlan=100).error["code"] == "vif_held_elsewhere"
    root.attach(site.node("switch", owner="green"), vif, vlan=100).ok()


def test_each_finds_its_own_and_an_operator_names_the_node(site, root, blue, red, twins):
    vif, blues, reds = twins
    path = f"/v1/vifs/{vif}"
    # Now blue sees both.
    root.api.patch(f"/v1/nodes/{reds}", [replace("/lessee", "blue")]).ok()

    assert [each.api.get(path).ok()["node_uuid"] for each in (blue, red)] == [blues, reds]
    assert root.api.get(path).error["code"] == "vif_ambiguous"
    for node in (blues, reds):
        assert root.api.get(f"{path}?node={node}&wait=active").ok()["node_uuid"] == node
    assert red.api.get(f"{path}?node={blues}").status == 404


def test_a_location_leads_to_the_vif_that_was_meant(root, twins):
    vif, blues, _ = twins

    location = root.detach(blues, vif, ASYNC).headers["Location"]

    gone = root.api.get(f"{location}?wait=detached").ok()
    assert (gone["node_uuid"], gone["state"]) == (blues, "detached")


def test_pages_hold_each_vif_once(root, red, twins):
    vif, *nodes = twins
    whole = root.api.get("/v1/vifs").ok()["vifs"]

    assert list(every_page(root.api, "/v1/vifs?limit=1", "vifs")) == whole
    assert [each["node_uuid"] for each in whole[-2:]] == nodes
    assert red.api.get(f"/v1/vifs?marker={vif}").ok()["vifs"] == []
    assert root.api.get(f"/v1/vifs?marker={vif}").status == 409


@pytest.mark.parametrize("clue", ["generation", "mac_address", "device_id", "sender", None])
def test_an_event_reaches_the_vif_that_it_tells_of(site, root, red, twins, clue):
    vif, blues, reds = twins
    seen = red.api.get(f"/v1/vifs/{vif}").ok()
    clues = {"generation": seen["generation"], "mac_address": seen["address"], "device_id": reds}
    event = {"event": "network.delete_port", "port_id": vif, "status": "DOWN"}
    event |= {"mac_address": fresh_mac(), **({clue: clues[clue]} if clue in clues else {})}
    sender = site.lab("red-service") if clue == "sender" else root

    sender.api.post("/v1/events", {"events": [event]}).ok()

    assert (root.vifs(blues), root.vifs(reds)) == ([vif], [] if clue else [vif])


def test_a_vif_with_a_neutron_ports_id_does_not_block_the_port(site, root, blue, red):
    port, node = red.vif(project_id="red"), site.node("neutron", owner="red")
    squatter = site.node("standalone", owner="blue", lessee="red")
    site.neutron.reset()

    blue.attach(squatter, port).ok()
    # The sweep may meanwhile read other ports.
    assert site.neutron.calls(about=port) == []
    red.attach(node, port).ok()
    assert red.api.get(f"/v1/vifs/{port}").ok()["node_uuid"] == node
    blue.detach(squatter, port).ok()

    assert (red.vif_state(port), root.neutron_port(port)["status"]) == ("active", "ACTIVE")


def test_observed_nodes_of_two_projects_keep_the_same_id(site, root):
    vif, nodes = fresh_name(), [site.node("standalone", owner=p) for p in ("blue", "red", "red")]

    for node in nodes:
        held = [{"id": vif, "port_uuid": site.nics(node)[0]["uuid"]}]
        root.api.put(f"/v1/nodes/{node}/network", {"managed": False, "vifs": held}).ok()

    assert [root.vifs(node) for node in nodes] == [[vif], [], [vif]]
