import pytest

from ironic_vif.api.framework.out_of_scope import TOPICS
from ironic_vif.api.request import versions
from ironic_vif.api.routes import ROUTES
from tests.api.common import new_id, remove
from tests.support.lab import fresh_mac, fresh_name


@pytest.mark.parametrize("kind", ["nodes", "ports", "portgroups"])
def test_each_field_appears_at_its_version(api, lab, kind):
    node = lab.node()
    uuid = {"nodes": node, "ports": lab.port(node), "portgroups": lab.group(node)}[kind]
    path = f"/v1/{kind}/{uuid}"

    for field, since in versions.FIELDS[kind].items():
        if field != "node_ident":
            assert field in api.get(path, version=f"1.{since}").ok()
            assert field not in api.get(path, version=f"1.{since - 1}").ok()
            assert api.get(f"{path}?fields={field}", version=f"1.{since - 1}").status == 406


def test_newer_fields_and_filters_are_refused(api, lab):
    node = lab.node()
    link = {"network_type": "unmanaged"}
    port = {"node_uuid": node, "address": fresh_mac(), "local_link_connection": link}

    assert api.post("/v1/nodes", {"driver": "ipmi", "shard": "s"}, version="1.81").status == 406
    assert api.patch(f"/v1/nodes/{node}", [remove("/owner")], version="1.49").status == 406
    assert api.get("/v1/nodes?lessee=x", version="1.64").status == 406
    assert api.get("/v1/nodes?detail=true", version="1.42").status == 400
    assert api.post("/v1/ports", port, version="1.63").status == 406
    assert api.post("/v1/ports", port, version="1.64").status == 201


def test_the_standard_header_wins(api):
    reply = api.get("/v1/nodes?limit=1", headers={"OpenStack-API-Version": "x 2.1, baremetal 1.28"})

    assert reply.headers[versions.HEADER] == "1.28"


def test_our_own_routes_need_no_version(api, lab):
    name = fresh_name()
    lab.node(name=name)

    for path in (f"/v1/nodes/{name}/network", f"/v1/vifs?node={name}", f"/v1/history?node={name}"):
        assert api.get(path, version=None).status == 200
    assert api.get(f"/v1/nodes/{name}", version=None).status == 404


def test_allow_lists_the_methods_of_the_table(api):
    for path in {route.path for route in ROUTES}:
        methods = {route.method for route in ROUTES if route.path == path}
        reply = api.request("TRACE", path.replace("{", "").replace("}", ""))

        assert reply.error["code"] == "method_not_allowed"
        assert set(reply.headers["Allow"].split(", ")) - {"HEAD"} == methods


def test_head_answers_as_get_does(api):
    reply = api.request("HEAD", "/v1/nodes?limit=1")

    assert (reply.status, reply.text) == (200, "")


def test_routes_about_hardware_say_that_they_are_out_of_scope(api):
    for path in TOPICS:
        reply = api.put(f"/v1/{path.replace('*', new_id())}/more", {"target": "power on"})

        assert (reply.status, reply.error["code"]) == (404, "out_of_scope")
