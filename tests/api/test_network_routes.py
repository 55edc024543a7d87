"""What the routes for VIFs, networks, events and history add to the conductor's work."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api.common import every_page, new_id
from tests.support.lab import fresh_mac, fresh_name

ASYNC = {"Prefer": "wait=1, respond-async"}


@pytest.fixture
def node(lab):
    node = lab.node()
    lab.port(node)
    lab.set_target(node, "tenant")
    return node


def test_an_async_attach_and_detach_can_be_awaited(api, lab, node):
    vif = lab.vif()

    started = lab.attach(node, vif.upper(), ASYNC, colour="red")
    assert started.status == 202
    item = api.get(f"{started.headers['Location']}?wait=active").ok()
    assert (item["id"], item["state"], item["vif"]["colour"]) == (vif, "active", "red")
    assert api.get(f"/v1/nodes/{node}/vifs?detail=true").ok() == {"vifs": [item]}
    assert api.get(f"/v1/vifs?address={item['address']}&state=active").ok() == {"vifs": [item]}
    assert api.get(f"/v1/vifs/{vif}?wait=attached&timeout=0.05").ok() == item

    assert lab.detach(node, vif.upper(), ASYNC).status == 202
    assert api.get(f"/v1/vifs/{vif}?wait=detached").ok()["state"] == "detached"
    assert api.get(f"/v1/vifs/{vif}").status == 404


def test_a_waiter_learns_why_an_attach_failed(api, lab):
    node, vif = lab.node(), lab.vif()
    lab.port(node, local_link_connection=lab.link(port_id="fail"))
    lab.set_target(node, "tenant")

    assert lab.attach(node, vif, ASYNC).status == 202
    for _ in ("at once", "after the record has gone"):
        item = api.get(f"/v1/vifs/{vif}?wait=active").ok()
        assert item["state"] == "error"
        assert item["reason"]
    assert api.get(f"/v1/vifs/{new_id()}?wait=active").status == 404


def test_a_dry_run_changes_nothing(api, lab, neutron, node):
    vif = lab.vif()

    assert api.post(f"/v1/nodes/{node}/vifs?dry_run=true", {"id": vif}).ok()["chosen"]
    assert lab.vifs(node) == neutron.writes(vif) == []


def test_a_query_or_a_body_cannot_replace_a_path_value(api, lab, node):
    vif = lab.vif()
    lab.attach(node, vif).ok()

    assert api.delete(f"/v1/nodes/{node}/vifs/{new_id()}?vif={vif}").status == 400
    assert api.delete(f"/v1/nodes/{node}/vifs/{new_id()}", {"vif": vif}).status == 400
    assert lab.vifs(node) == [vif]


def test_vifs_are_paged_and_service_ports_kept_apart(api, lab):
    node, vifs = lab.node(), [lab.vif() for _ in range(3)]
    for vif in vifs:
        lab.port(node)
        lab.attach(node, vif).ok()
    service_ports = lab.set_target(node, "cleaning")["service_ports"]

    assert [item["id"] for item in every_page(api, f"/v1/vifs?node={node}&limit=2", "vifs")] == vifs
    assert api.get(f"/v1/vifs?node={node}&purpose=cleaning").ok()["vifs"] == service_ports
    assert api.get(f"/v1/vifs/{service_ports[0]['id']}").ok()["purpose"] == "cleaning"


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"target": "moon"},
        {"target": "cleaning", "dhcp_options": [{"opt_name": "67"}]},
        {"managed": False, "vifs": [{"id": "a"}]},
    ],
)
def test_bad_network_settings_change_nothing(api, lab, node, body):
    before = lab.node_network(node)

    assert api.put(f"/v1/nodes/{node}/network", body).status == 400
    assert lab.node_network(node) == before


def test_a_mixed_batch_of_events_gets_a_result_for_each(api):
    good = {"event": "network.bind_port", "port_id": new_id(), "mac_address": fresh_mac()}

    reply = api.post("/v1/events", {"events": [{**good, "status": "ACTIVE"}, good, 7]})

    assert reply.status == 207
    assert [event["code"] for event in reply.json["events"]] == [200, 400, 400]
    assert "status" in reply.json["events"][1]["reason"]


def test_history_is_followed_by_its_cursor(api, lab, node):
    vif = lab.vif()
    cursor = api.get(f"/v1/history?node={node}").ok()["cursor"]
    path = f"/v1/history?node={node}&after={cursor}"
    assert api.get(f"{path}&timeout=0.05").ok()["history"] == []

    with ThreadPoolExecutor() as pool:
        follower = pool.submit(api.get, f"{path}&timeout=60&limit=1")
        request_id = lab.attach(node, vif).headers["X-OpenStack-Request-Id"]
    page = follower.result().ok()

    [first] = page["history"]
    assert (first["vif"], first["request_id"]) == (vif, request_id)
    rest = lab.history(node=node, after=page["cursor"])
    assert [first, *rest] == lab.history(vif=vif) == lab.history(address=first["address"])


def test_history_outlives_a_node_and_has_ironics_form(api, lab):
    name = fresh_name()
    node = lab.node(name=name)
    for target in ("tenant", "none"):
        lab.set_target(node, target)
    uuids = [entry["uuid"] for entry in lab.history(node=name)]

    path = f"/v1/nodes/{node}/history"
    listed = every_page(api, f"{path}?limit=3&sort_dir=desc", "history")
    assert [entry["uuid"] for entry in listed] == uuids[::-1]
    assert api.get(f"{path}/{uuids[0]}").ok()["event"] == "target tenant"
    assert api.get(f"/v1/nodes/{lab.node()}/history/{uuids[0]}").status == 404
    api.delete(f"/v1/nodes/{node}").ok()
    assert [entry["uuid"] for entry in lab.history(node=name)][:-1] == uuids


def test_metrics_count_routes_and_vifs(api, lab, node):
    lab.attach(node, lab.vif()).ok()

    lines = api.get("/metrics").text.splitlines()
    values = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    attaches = 'ironic_vif_requests_total{method="POST",route="/v1/nodes/{node}/vifs",status="204"}'
    assert float(values[attaches]) >= 1
    assert float(values['ironic_vif_vifs{state="active"}']) >= 1
    assert "ironic_vif_oldest_unfinished_work_seconds" in values


def test_a_vif_and_its_history_show_links_and_generation_and_an_event_may_echo_it(api, lab):
    node, vif = lab.node(network_interface="standalone"), new_id()
    link = {"switch_id": fresh_mac(), "switch_info": "leaf1", "port_id": "eth7"}
    port = lab.port(node, local_link_connection={**link, "network_type": "managed"})
    lab.attach(node, vif).ok()
    held = api.get(f"/v1/vifs/{vif}").ok()
    api.put(f"/v1/nodes/{node}/network", {"target": "tenant"}).ok()
    binding = api.get(f"/v1/vifs/{vif}?wait=binding").ok()

    assert (held["links"], binding["links"]) == ([], [link])
    assert binding["generation"] > held["generation"]
    (entry,) = [each for each in lab.history(vif=vif) if each["state"] == "binding"]
    assert (entry["links"], entry["generation"]) == ([link], binding["generation"])
    (move,) = lab.history(node=node, action="target")
    assert (move["links"], move["generation"]) == (None, None)

    mac = api.get(f"/v1/ports/{port}").ok()["address"]
    event = {"event": "network.bind_port", "port_id": vif, "mac_address": mac, "status": "ACTIVE"}
    for generation, state in ((held["generation"], "binding"), (binding["generation"], "active")):
        api.post("/v1/events", {"events": [{**event, "generation": generation}]}).ok()
        assert api.get(f"/v1/vifs/{vif}").ok()["state"] == state
