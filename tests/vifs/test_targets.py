"""Moving a node between networks."""

import pytest

from tests.support.fake_neutron import SERVICE_NETWORK_IDS
from tests.support.http import eventually
from tests.support.lab import fresh_mac, link
from tests.support.service import SERVICE_NETWORKS
from tests.support.vifs import mac_of, patch, refusal

BOOT = [{"opt_name": "67", "opt_value": "undionly.kpxe"}]


@pytest.fixture(autouse=True)
def never_on_two_networks(neutron):
    yield
    assert neutron.violations() == []


def networks_on_the_wire(lab, node):
    return {p["network_id"] for p in lab.neutron_ports(node) if p["binding:vif_type"] == "other"}


@pytest.mark.parametrize("target", SERVICE_NETWORKS)
@pytest.mark.parametrize("interface", ["flat", "neutron"])
def test_a_service_network_comes_and_goes(lab, api, interface, target):
    node, vif = lab.node(network_interface=interface), lab.vif()
    port = lab.port(node)
    lab.port(node, pxe_enabled=False)
    lab.attach(node, vif).ok()
    lab.set_target(node, "tenant")
    tenant = networks_on_the_wire(lab, node)
    lab.set_target(node, target)
    if (interface, target) == ("flat", "provisioning"):
        assert networks_on_the_wire(lab, node) == tenant
        return
    (temporary,) = lab.neutron_ports(device_id=node)
    assert (temporary["status"], temporary["mac_address"]) == ("ACTIVE", mac_of(api, port))
    assert networks_on_the_wire(lab, node) == {SERVICE_NETWORK_IDS[target]}
    assert api.get(f"/v1/ports/{port}").ok()["internal_info"] == {
        "tenant_vif_port_id": vif,
        f"{target}_vif_port_id": temporary["id"],
    }
    assert (lab.vifs(node), lab.vif_state(vif)) == ([vif], "attached")
    assert refusal(lab.detach(node, temporary["id"])) == (400, "vif_not_attached")
    lab.set_target(node, "tenant")
    assert (networks_on_the_wire(lab, node), lab.neutron_ports(device_id=node)) == (tenant, [])


def test_a_rebuild_keeps_the_vifs_ip(lab, live):
    network = lab.network()
    lab.subnet(network)
    node, vif = live(), lab.vif(network_id=network)
    lab.attach(node, vif).ok()
    ips = lab.neutron_port(vif)["fixed_ips"]
    lab.set_target(node, "provisioning")
    parked = lab.neutron_port(vif)
    assert ips
    assert (parked["binding:vif_type"], parked["fixed_ips"]) == ("unbound", ips)


def test_a_vif_on_the_service_network_itself_lends_its_mac(lab, api):
    network = lab.network()
    node = lab.node(driver_info={"cleaning_network": network})
    mac, vif = mac_of(api, lab.port(node)), lab.vif(network_id=network)
    lab.attach(node, vif).ok()
    lab.set_target(node, "cleaning")
    (temporary,) = lab.neutron_ports(device_id=node)
    assert (temporary["network_id"], temporary["mac_address"]) == (network, mac)
    lab.set_target(node, "tenant")
    assert lab.neutron_port(vif)["mac_address"] == mac


def test_dhcp_options_go_in_the_create_and_a_change_recreates_the_port(lab, neutron):
    node = lab.node()
    lab.port(node)
    lab.set_target(node, "provisioning", dhcp_options=BOOT)
    (create,) = neutron.calls("POST", node)
    assert create.body["port"]["extra_dhcp_opts"][0].items() >= BOOT[0].items()
    (first,) = lab.neutron_ports(device_id=node)
    lab.set_target(node, "provisioning", dhcp_options=BOOT)
    assert lab.neutron_ports(device_id=node) == [first]
    lab.set_target(node, "provisioning", dhcp_options=[{**BOOT[0], "opt_value": "ipxe.efi"}])
    (second,) = lab.neutron_ports(device_id=node)
    assert second["id"] != first["id"]
    assert second["extra_dhcp_opts"][0]["opt_value"] == "ipxe.efi"


def test_security_groups_and_all_ports(start_service):
    service = start_service()
    made = service.neutron.api.post("/v2.0/security-groups", {"security_group": {"name": "x"}})
    group = made.ok()["security_group"]["id"]
    service.restart({"neutron": {"add_all_ports": True, "rescuing_network_security_groups": group}})
    node = service.lab.node()
    service.lab.port(node)
    service.lab.port(node, pxe_enabled=False)
    service.lab.set_target(node, "rescuing")
    creates = [call.body["port"] for call in service.neutron.calls("POST")]
    assert [create["security_groups"] for create in creates] == [[group]] * 2
    assert [create.get("fixed_ips") for create in creates] == [None, []]


def test_a_move_that_fails_halfway_leaves_no_port_and_can_be_retried(lab, neutron):
    node = lab.node()
    lab.port(node)
    lab.port(node, local_link_connection=link(port_id="eth7"))
    neutron.configure(refused_ports=["eth7"])
    lab.set_target(node, "cleaning", wait=False)
    network = lab.node_network(node, wait="ready")
    assert (network["state"], lab.neutron_ports(device_id=node)) == ("failed", [])
    assert "eth7" in network["reason"]
    neutron.configure(refused_ports=[])
    lab.set_target(node, "cleaning")
    assert len(lab.neutron_ports(node)) == 2


def test_a_failed_tenant_bind_leaves_the_node_on_no_network(lab):
    node, vifs = lab.node(), [lab.vif(), lab.vif()]
    lab.port(node)
    lab.port(node, local_link_connection=link(port_id="fail"))
    for vif in vifs:
        lab.attach(node, vif).ok()
    lab.set_target(node, "tenant", wait=False)
    assert lab.node_network(node, wait="ready")["state"] == "failed"
    assert (networks_on_the_wire(lab, node), lab.vifs(node)) == (set(), vifs)


def test_the_node_stays_changing_while_the_old_network_will_not_go(lab, neutron, live):
    node, vif = live(), lab.vif()
    lab.attach(node, vif).ok()
    neutron.fail("PUT", vif, status=500, times=None)
    lab.set_target(node, "provisioning", wait=False)
    eventually(lambda: "500" in (lab.node_network(node)["reason"] or ""))
    assert (lab.node_network(node)["state"], lab.neutron_ports(device_id=node)) == ("changing", [])
    neutron.clear_faults()
    assert lab.node_network(node, wait="ready")["state"] == "ready"


def test_a_new_target_replaces_one_whose_bind_is_in_flight(lab, neutron):
    node, vif = lab.node(), lab.vif()
    lab.port(node)
    lab.attach(node, vif).ok()
    held = neutron.hold("PUT", vif)
    lab.set_target(node, "tenant", wait=False)
    held.wait()
    lab.set_target(node, "cleaning", wait=False)
    held.release()
    assert lab.node_network(node, wait="ready")["state"] == "ready"
    assert networks_on_the_wire(lab, node) == {SERVICE_NETWORK_IDS["cleaning"]}


def test_a_detach_during_a_move_and_the_move_both_take_effect(lab, live):
    node, vif = live("slow:0.1"), lab.vif()
    lab.attach(node, vif).ok()
    lab.set_target(node, "cleaning", wait=False)
    assert lab.detach(node, vif).status == 204
    assert lab.node_network(node, wait="ready")["state"] == "ready"
    lab.assert_unbound(vif)
    assert networks_on_the_wire(lab, node) == {SERVICE_NETWORK_IDS["cleaning"]}


def test_a_create_whose_reply_is_lost_is_found_by_name(lab, neutron):
    node = lab.node()
    lab.port(node)
    neutron.fail("POST", body=node, drop=True, apply=True)
    lab.set_target(node, "inspection")
    assert len(neutron.calls("POST", node)) == len(lab.neutron_ports(device_id=node)) == 1


def test_a_deleted_temporary_port_fails_the_network(lab, neutron):
    node = lab.node()
    lab.port(node)
    (temporary,) = lab.set_target(node, "provisioning")["service_ports"]
    neutron.api.delete(f"/v2.0/ports/{temporary['id']}").ok()
    assert "deleted in Neutron" in lab.node_network(node, wait="failed")["reason"]


def test_a_move_that_cannot_work_is_refused_or_fails_with_the_cause(lab, api):
    node = lab.node(driver_info={"cleaning_network": "nonesuch"})
    reply = api.put(f"/v1/nodes/{node}/network", {"target": "cleaning"})
    assert refusal(reply) == (400, "no_usable_nic")
    assert lab.node_network(node)["target"] == "none"
    lab.port(node)
    lab.set_target(node, "cleaning", wait=False)
    assert "nonesuch" in lab.node_network(node, wait="ready")["reason"]


def test_noop_is_ready_at_once(lab):
    node = lab.node(network_interface="noop")
    for target in ("tenant", *SERVICE_NETWORKS, "none"):
        assert lab.set_target(node, target)["vifs"] == []


def test_work_on_a_slow_switch_is_bounded_and_holds_up_nothing_else(lab, neutron, live):
    switch = fresh_mac()
    pairs = [(lab.node(), lab.vif()) for _ in range(60)]
    for node, vif in pairs:
        lab.port(node, local_link_connection=link(switch_id=switch, switch_info="slow"))
        lab.attach(node, vif).ok()
    held = neutron.hold("PUT", body='"slow"', times=None)
    for node, _ in pairs:
        lab.set_target(node, "tenant", wait=False)
    held.wait(16)
    # The same switch_id under another name is another switch.
    elsewhere = lab.node()
    lab.port(elsewhere, local_link_connection=link(switch_id=switch))
    lab.set_target(elsewhere, "tenant")
    assert lab.attach(elsewhere, lab.vif()).status == 204
    assert lab.vifs(pairs[0][0]) == [pairs[0][1]]
    assert len(neutron.calls("PUT", '"slow"')) == 16
    neutron.configure(bind_delay=0.2)
    held.release()
    assert {lab.node_network(node, wait="ready")["state"] for node, _ in pairs} == {"ready"}
    assert neutron.peaks()[f"{switch}/slow"] <= 16


class TestProvisionVerbs:
    def run(self, api, node, *verbs):
        for verb in verbs:
            api.put(f"/v1/nodes/{node}/states/provision", {"target": verb}).ok()
            api.get(f"/v1/nodes/{node}/network?wait=ready&timeout=30").ok()
        return api.get(f"/v1/nodes/{node}").ok()

    def test_deploy_and_tear_down(self, lab, api):
        node, vif = lab.node(), lab.vif()
        lab.port(node)
        lab.attach(node, vif).ok()
        patch(api, f"/v1/nodes/{node}", instance_uuid=vif).ok()
        assert self.run(api, node, "manage", "provide", "active")["provision_state"] == "active"
        assert lab.neutron_port(vif)["status"] == "ACTIVE"
        shown = self.run(api, node, "deleted")
        assert (shown["provision_state"], shown["instance_uuid"]) == ("available", None)
        lab.assert_unbound(vif)

    @pytest.mark.parametrize("interface", ["flat", "neutron"])
    def test_deploy_without_a_vif_fails(self, lab, api, interface):
        shown = self.run(api, lab.node(network_interface=interface), "manage", "provide", "active")
        assert shown["provision_state"] == "deploy failed"
        assert "No VIF was bound" in shown["last_error"]

    def test_a_refused_binding_fails_the_deploy(self, lab, api):
        node = lab.node()
        lab.port(node, local_link_connection=link(port_id="fail"))
        lab.attach(node, lab.vif()).ok()
        shown = self.run(api, node, "manage", "provide", "active")
        assert shown["provision_state"] == "deploy failed"
        assert "binding_failed" in shown["last_error"]

    def test_adopt(self, lab, api):
        node, vif = lab.node(), lab.vif()
        lab.port(node)
        lab.attach(node, vif).ok()
        assert self.run(api, node, "manage", "adopt")["provision_state"] == "active"
        assert lab.vif_state(vif) == "active"

    @pytest.mark.parametrize("verb", ["rebuild", "clean", "inspect", "rescue"])
    def test_other_verbs_are_refused_with_the_reason(self, lab, api, verb):
        reply = api.put(f"/v1/nodes/{lab.node()}/states/provision", {"target": verb})
        assert refusal(reply) == (400, "not_supported")
        assert "not power, images or hardware" in reply.error["faultstring"]

    def test_validate_names_what_the_network_lacks(self, lab, api):
        node = lab.node()
        lab.port(node, local_link_connection={})
        network = api.get(f"/v1/nodes/{node}/validate").ok()["network"]
        assert network["result"] is False
        assert "no local_link_connection" in network["reason"]
        lab.port(node)
        assert api.get(f"/v1/nodes/{node}/validate").ok()["network"]["result"] is True
