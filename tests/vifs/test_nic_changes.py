"""Changing or deleting what a VIF sits on."""

import pytest

from tests.support.http import eventually
from tests.support.lab import fresh_mac
from tests.support.vifs import mac_of, patch, refusal


@pytest.fixture
def wired(lab):
    node, vif = lab.node(), lab.vif()
    port = lab.port(node)
    lab.attach(node, vif).ok()
    lab.set_target(node, "tenant")
    return node, port, vif


def test_a_new_mac_and_link_reach_a_bound_port(lab, api, wired):
    _, port, vif = wired
    mac, cable = fresh_mac(), lab.link()
    patch(api, f"/v1/ports/{port}", address=mac, local_link_connection=cable).ok()
    bound = lab.neutron_port(vif)
    assert (bound["mac_address"], bound["status"]) == (mac, "ACTIVE")
    assert bound["binding:profile"]["local_link_information"] == [cable]


def test_a_link_changed_in_mid_bind_is_the_one_that_is_bound(lab, api, live, background):
    node, vif, cable = live("late:600"), lab.vif(), lab.link(port_id="eth9")
    (port,) = api.get(f"/v1/nodes/{node}/ports").ok()["ports"]
    attach = background(lab.attach, node, vif)
    eventually(lambda: lab.neutron_port(vif)["binding:vif_type"] == "other")
    patch(api, f"/v1/ports/{port['uuid']}", local_link_connection=cable).ok()
    attach.result().ok()
    assert lab.vif_state(vif) == "active"
    assert lab.neutron_port(vif)["binding:profile"]["local_link_information"] == [cable]


def test_a_new_mac_that_neutron_holds_is_refused(lab, api, wired):
    _, port, vif = wired
    before, taken = mac_of(api, port), fresh_mac()
    lab.vif(mac_address=taken)
    assert refusal(patch(api, f"/v1/ports/{port}", address=taken)) == (400, "mac_in_use")
    assert mac_of(api, port) == lab.neutron_port(vif)["mac_address"] == before


def test_an_unrelated_change_does_not_touch_neutron(lab, api, neutron, wired):
    _, port, vif = wired
    neutron.reset_calls()
    patch(api, f"/v1/ports/{port}", extra={"rack": 4}).ok()
    assert neutron.writes(vif) == []


def test_a_bond_follows_its_address_and_members(lab, api):
    node, vif, mac = lab.node(), lab.vif(), fresh_mac()
    group = lab.group(node, members=1)
    lab.set_target(node, "tenant")
    lab.attach(node, vif).ok()
    patch(api, f"/v1/portgroups/{group}", address=mac).ok()
    second = lab.port(node, portgroup_uuid=group)
    bound = lab.neutron_port(vif)
    assert bound["mac_address"] == mac
    assert len(bound["binding:profile"]["local_link_information"]) == 2
    api.put(f"/v1/nodes/{node}/maintenance", {}).ok()
    api.delete(f"/v1/ports/{second}").ok()
    assert len(lab.neutron_port(vif)["binding:profile"]["local_link_information"]) == 1


def test_an_infiniband_client_id_is_set_followed_and_removed(lab, api):
    node = lab.node()
    port = lab.port(node, local_link_connection={}, extra={"client-id": "ff:01"})
    vif = lab.vif(extra_dhcp_opts=[{"opt_name": "66", "opt_value": "tftp"}])

    def options():
        return {o["opt_name"]: o["opt_value"] for o in lab.neutron_port(vif)["extra_dhcp_opts"]}

    lab.attach(node, vif).ok()
    assert options() == {"66": "tftp", "61": "ff:01"}
    patch(api, f"/v1/ports/{port}", extra={"client-id": "ff:02"}).ok()
    assert options() == {"66": "tftp", "61": "ff:02"}
    lab.detach(node, vif).ok()
    assert options() == {"66": "tftp"}


def test_the_standalone_ports_rule(lab, api):
    node = lab.node()
    strict, loose = lab.group(node, standalone_ports_supported=False), lab.group(node, members=1)
    member = lab.port(node, portgroup_uuid=strict, pxe_enabled=False)
    assert patch(api, f"/v1/ports/{member}", pxe_enabled=True).status == 409
    assert patch(api, f"/v1/ports/{lab.port(node)}", portgroup_uuid=strict).status == 409
    assert patch(api, f"/v1/portgroups/{loose}", standalone_ports_supported=False).status == 409


@pytest.mark.parametrize("kind", ["ports", "portgroups"])
def test_extra_vif_port_id_attaches_and_detaches_there(lab, api, service, kind):
    node, vif = lab.node(), lab.vif()
    nics = {"ports": lab.port(node, pxe_enabled=False), "portgroups": lab.group(node, members=1)}
    path = f"/v1/{kind}/{nics[kind]}"
    patch(api, path, extra={"vif_port_id": vif}).ok()
    assert api.get(path).ok()["internal_info"] == {"tenant_vif_port_id": vif}
    assert lab.neutron_port(vif)["binding:host_id"] == node
    assert "deprecated" in service.log()
    api.patch(path, [{"op": "remove", "path": "/extra/vif_port_id"}]).ok()
    lab.assert_unbound(vif)
    patch(api, path, extra={"vif_port_id": vif}).ok()
    lab.detach(node, vif).ok()
    assert api.get(path).ok()["extra"] == {}


def test_a_port_with_a_vif_is_deleted_only_in_maintenance_and_unbound_first(lab, api, wired):
    node, port, vif = wired
    assert api.delete(f"/v1/ports/{port}").status == 409
    api.put(f"/v1/nodes/{node}/maintenance", {}).ok()
    assert api.delete(f"/v1/ports/{port}").status == 204
    lab.assert_unbound(vif)


@pytest.mark.parametrize("target", ["tenant", "cleaning"])
def test_deleting_a_node_unbinds_first(lab, api, wired, target):
    node, _, vif = wired
    lab.set_target(node, target, wait=False)
    assert api.delete(f"/v1/nodes/{node}").status == 204
    lab.assert_unbound(vif)
    assert lab.neutron_ports(device_id=node) == []
    assert "detach" in [entry["action"] for entry in lab.history(node=node)]


def test_a_node_outlives_a_failed_unbind(lab, api, neutron, wired):
    node, _, vif = wired
    with neutron.outage():
        assert api.delete(f"/v1/nodes/{node}").status == 503
        assert lab.vifs(node) == [vif]
    eventually(lambda: api.delete(f"/v1/nodes/{node}").status == 204)
    lab.assert_unbound(vif)


def test_the_interface_cannot_change_under_a_vif(api, wired):
    assert patch(api, f"/v1/nodes/{wired[0]}", network_interface="noop").status == 409
