"""Pecan and WSME would each read more into a request than it says."""

import pytest

from tests.api.common import new_id
from tests.support.lab import fresh_name


@pytest.mark.parametrize("name", ["get", "post", "mount", "index", "vifs", "_lookup", "__class__"])
def test_a_node_may_be_named_like_a_part_of_a_controller(api, lab, name):
    uuid = lab.node(name=name)

    assert api.get(f"/v1/nodes/{name}").ok()["uuid"] == uuid
    assert api.get(f"/v1/nodes/{name}/vifs").ok() == {"vifs": []}
    api.delete(f"/v1/nodes/{name}").ok()


@pytest.mark.parametrize(
    "path", ["/routes", "/v1/get", "/v1/__class__/get", "/v1/nodes/detail/vifs", "/v1//nodes"]
)
def test_a_path_reaches_nothing_but_routes(api, path):
    assert api.get(path).error["faultstring"] == f"There is nothing at {path!r}."


def test_neither_the_query_nor_the_body_replaces_a_value_of_the_path(api, lab):
    node, named, other = lab.node(network_interface="standalone"), new_id(), new_id()
    for vif in (named, other):
        lab.port(node)
        lab.attach(node, vif).ok()
    path = f"/v1/nodes/{node}/vifs/{named}"

    assert api.delete(f"{path}?vif={other}").status == 400
    assert api.delete(path, {"vif": other, "node": fresh_name(), "self": 1}).status == 204
    assert lab.vifs(node) == [other]


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (None, "The body must be a JSON object."),
        ("null", "The body must be a JSON object."),
        ('["secret"]', "The body must be a JSON object."),
        ('{"managed": "secret"}', "managed must be true or false."),
        (
            '{"target": null}',
            "The body must have one of: lessee, target, dhcp_options, managed, vifs.",
        ),
        ('{"vifs": [{"id": null}]}', "An item of vifs must have id."),
        (
            '{"body": "secret"}',
            "The body cannot have 'body'. It takes: dhcp_options, lessee, managed, target, vifs.",
        ),
    ],
)
def test_a_typed_body_is_refused_with_the_cause_and_without_its_values(api, lab, raw, message):
    reply = api.put(f"/v1/nodes/{lab.node()}/network", raw=raw)

    assert (reply.status, reply.error["code"]) == (400, "invalid")
    assert reply.error["faultstring"] == message


def test_only_json_is_served(api):
    browser = "text/html,application/xml;q=0.9,*/*;q=0.8"

    assert api.get("/v1", headers={"Accept": browser}).headers["Content-Type"] == "application/json"
    assert api.get("/v1", headers={"Accept": "application/xml"}).error["code"] == "not_acceptable"


def test_the_operators_health_checks_run_beside_ours(start_service, tmp_path):
    switch = tmp_path / "disabled"
    options = {"backends": "disable_by_file", "disable_by_file_path": switch}
    api = start_service({"healthcheck": options}, neutron=False).api

    assert api.get("/healthcheck").ok()["reasons"] == ["OK", "OK"]
    switch.touch()
    assert api.get("/healthcheck").json["reasons"] == ["DISABLED BY FILE", "OK"]
