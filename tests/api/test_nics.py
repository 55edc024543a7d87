import pytest

from tests.api.common import add, new_id, provision, remove, replace
from tests.support.lab import fresh_mac, fresh_name


def held(api, kind, uuid):
    return api.get(f"/v1/{kind}/{uuid}").ok()["internal_info"]


def test_addresses_are_stored_in_one_form(api, lab):
    mac, name = fresh_mac(), fresh_name()
    bare = mac.replace(":", "").upper()
    body = {
        "node_ident": api.get(f"/v1/nodes/{lab.node(name=name)}").ok()["name"],
        "name": name,
        "address": f"{bare[:4]}.{bare[4:8]}.{bare[8:]}",
        "local_link_connection": {"switch_id": bare, "port_id": "Eth1/1"},
    }
    api.post("/v1/ports", body).ok()
    port = api.get(f"/v1/ports/{name}").ok()

    assert port["address"] == port["local_link_connection"]["switch_id"] == mac
    again = api.post("/v1/ports", {**body, "name": None})
    assert (again.status, again.error["code"]) == (409, "duplicate")
    assert mac in again.error["faultstring"]
    assert port["uuid"] not in again.text


@pytest.mark.parametrize(
    "fields",
    [
        {"local_link_connection": {"port_id": "e1"}},
        {"local_link_connection": {"port_id": "e1", "switch_id": "sw1"}},
        {"local_link_connection": {"port_id": 1, "switch_id": "52:00:00:00:00:01"}},
        {"local_link_connection": {"network_type": "unmanaged", "colour": "red"}},
        {"is_smartnic": True},
        {"vendor": "v" * 33},
        {"extra": {"vif_port_id": ["a"]}},
    ],
)
def test_a_bad_port_is_refused(api, lab, fields):
    node = lab.node()

    assert (
        api.post("/v1/ports", {"node_uuid": node, "address": fresh_mac(), **fields}).status == 400
    )
    assert api.get(f"/v1/nodes/{node}/ports").ok() == {"ports": []}


def test_a_bond_has_one_physical_network(api, lab):
    node = lab.node()
    group = lab.group(node)
    port = lab.port(node, portgroup_uuid=group)
    other = {"node_uuid": node, "address": fresh_mac(), "portgroup_uuid": group}
    move = [replace("/physical_network", "physnet2")]

    assert api.post("/v1/ports", {**other, "physical_network": "physnet2"}).status == 409
    assert api.post("/v1/ports", {**other, "node_uuid": lab.node()}).status == 400
    assert api.patch(f"/v1/ports/{port}", move).status == 400
    api.patch(f"/v1/portgroups/{group}", move).ok()
    assert api.get(f"/v1/ports/{port}").ok()["physical_network"] == "physnet2"


def test_a_bond_without_standalone_ports_has_no_pxe_member(api, lab):
    node = lab.node()
    group = lab.group(node, standalone_ports_supported=False)
    path = f"/v1/ports/{lab.port(node, portgroup_uuid=group)}"

    assert api.get(path).ok()["pxe_enabled"] is False
    assert api.patch(path, [replace("/pxe_enabled", True)]).status == 409


def test_wiring_changes_need_maintenance_once_a_node_is_in_use(api, lab):
    node, vif, mac = lab.node(), lab.vif(), fresh_mac()
    path = f"/v1/ports/{lab.port(node)}"
    lab.attach(node, vif).ok()
    provision(api, node, "manage", "provide", "active")
    assert lab.node_network(node, wait="ready")["state"] == "ready"

    for patch in (replace("/address", mac), replace("/pxe_enabled", False)):
        assert api.patch(path, [patch]).error["code"] == "wrong_state"
    api.put(f"/v1/nodes/{node}/maintenance").ok()
    api.patch(path, [replace("/address", mac)]).ok()
    assert lab.neutron_port(vif)["mac_address"] == mac
    assert lab.vif_state(vif) == "active"


@pytest.mark.parametrize("bonded", [False, True])
def test_deleting_a_port_in_maintenance_unbinds_first(api, lab, bonded):
    node, vif = lab.node(), lab.vif()
    path = f"/v1/ports/{lab.port(node, portgroup_uuid=lab.group(node) if bonded else None)}"
    lab.set_target(node, "tenant")
    lab.attach(node, vif).ok()

    assert api.delete(path).status == 409
    api.put(f"/v1/nodes/{node}/maintenance").ok()
    assert api.delete(path).status == 204
    assert lab.vifs(node) == []
    assert not lab.neutron_port(vif)["binding:host_id"]


def test_a_port_moves_into_a_live_bond_of_another_node(api, lab):
    old, new, vif = lab.node(), lab.node(), lab.vif()
    port, group = lab.port(old), lab.group(new, members=1)
    lab.set_target(new, "tenant")
    lab.attach(new, vif).ok()

    patch = [replace("/node_uuid", new), replace("/portgroup_uuid", group)]
    assert api.patch(f"/v1/ports/{port}", patch).ok()["node_uuid"] == new
    assert api.get(f"/v1/nodes/{old}/ports").ok()["ports"] == []
    assert lab.node_network(new, wait="ready")["state"] == "ready"
    assert len(lab.neutron_port(vif)["binding:profile"]["local_link_information"]) == 2


def test_only_an_empty_portgroup_moves(api, lab):
    old, new = lab.node(), lab.node()
    patch = [replace("/node_uuid", new)]

    assert api.patch(f"/v1/portgroups/{lab.group(old, members=1)}", patch).status == 400
    assert api.patch(f"/v1/portgroups/{lab.group(old)}", patch).ok()["node_uuid"] == new


@pytest.mark.parametrize("kind", ["ports", "portgroups"])
def test_extra_vif_port_id_attaches_replaces_and_detaches(api, lab, service, kind):
    node, first, second = lab.node(), lab.vif(), lab.vif()
    nic = lab.port(node) if kind == "ports" else lab.group(node, members=1)
    path = f"/v1/{kind}/{nic}"
    lab.set_target(node, "tenant")

    api.patch(path, [add("/extra", {"vif_port_id": first.upper(), "a": 1})]).ok()
    assert held(api, kind, nic) == {"tenant_vif_port_id": first}
    replaced = api.patch(path, [replace("/extra/vif_port_id", second)]).ok()
    assert replaced["extra"] == {"vif_port_id": second, "a": 1}
    assert [port["id"] for port in lab.neutron_ports(host=node)] == lab.vifs(node) == [second]
    assert api.patch(path, [remove("/extra/vif_port_id")]).ok()["internal_info"] == {}
    assert lab.neutron_ports(host=node) == []
    assert "vif_port_id is deprecated" in service.log()


def test_a_port_whose_vif_cannot_be_bound_is_not_created(api, lab):
    node = lab.node()
    lab.set_target(node, "tenant")
    body = {"node_uuid": node, "address": fresh_mac()}

    for vif, port_id, status in ((new_id(), "e1", 400), (lab.vif(), "fail", 502)):
        link = lab.link(port_id=port_id)
        port = {**body, "local_link_connection": link, "extra": {"vif_port_id": vif}}
        assert api.post("/v1/ports", port).status == status
        assert api.get(f"/v1/nodes/{node}/ports").ok() == {"ports": []}


def test_internal_info_shows_service_ports_too(api, lab):
    node, vif = lab.node(), lab.vif()
    port = lab.port(node)
    lab.attach(node, vif).ok()
    [service_port] = lab.set_target(node, "cleaning")["service_ports"]

    assert held(api, "ports", port) == {
        "tenant_vif_port_id": vif,
        "cleaning_vif_port_id": service_port["id"],
    }
