"""What Neutron is sent for each kind of link and subnet, and when it hides a network's segments."""

from tests.support.lab import fresh_mac
from tests.support.vifs import patch, record, refusal

CLIENT_ID = "20:00:55:04:01:fe:80:00:00:00:00:00:00:00:02:c9:02:00:23:13:92"


def test_an_unmanaged_link_is_usable(lab):
    node, vif = lab.node(), lab.vif()
    lab.port(node, local_link_connection={"network_type": "unmanaged"})

    lab.attach(node, vif).ok()

    for target in ("provisioning", "tenant"):
        lab.set_target(node, target)
        [bound] = [port for port in lab.neutron_ports(host=node) if port["status"] == "ACTIVE"]
        assert (bound["id"] == vif) == (target == "tenant")


def test_vtep_keys_are_at_the_top_of_the_profile(lab, neutron):
    vtep = {"vtep-logical-switch": "ls1", "vtep-physical-switch": "tor1"}
    node, vif = lab.node(), lab.vif()
    link = {"port_id": "e1", **vtep}
    port = {"node_uuid": node, "address": fresh_mac(), "local_link_connection": link}
    lab.api.post("/v1/ports", port, version="1.90").ok()
    lab.set_target(node, "tenant")
    neutron.configure(refused_ports=["tor1"])
    assert "tor1 port e1" in lab.attach(node, vif).error["faultstring"]
    neutron.configure(refused_ports=[])

    lab.attach(node, vif).ok()

    assert lab.neutron_port(vif)["binding:profile"].items() >= vtep.items()


def test_a_bond_of_infiniband_ports_gets_its_client_id(lab):
    node, vif = lab.node(), lab.vif()
    bond = lab.group(node)
    for _ in range(2):
        lab.port(node, portgroup_uuid=bond, extra={"client-id": CLIENT_ID})

    lab.attach(node, vif).ok()

    options = lab.neutron_port(vif)["extra_dhcp_opts"]
    assert [(each["opt_name"], each["opt_value"]) for each in options] == [("61", CLIENT_ID)]


def test_a_service_port_gets_four_stateful_ipv6_addresses(lab):
    network = lab.network()
    lab.subnet(network, "2001:db8::/64", ip_version=6, ipv6_address_mode="dhcpv6-stateful")
    node = lab.node(driver_info={"cleaning_network": network})
    lab.port(node)

    lab.set_target(node, "cleaning")

    [port] = lab.neutron_ports(host=node)
    assert len({each["ip_address"] for each in port["fixed_ips"]}) == 4


def test_one_dhcp_option_cannot_have_two_values(lab, neutron):
    node, vif = lab.live_node(), lab.vif()
    lab.attach(node, vif).ok()
    first, second = ({"opt_name": "bootfile-name", "opt_value": value} for value in "ab")

    for rival in (second, {**second, "ip_version": 4}, {**second, "opt_name": "Bootfile-Name "}):
        body = {"target": "provisioning", "dhcp_options": [first, rival]}
        assert refusal(lab.api.put(f"/v1/nodes/{node}/network", body)) == (400, "invalid")

    assert lab.vif_state(vif) == "active"
    lab.set_target(node, "provisioning", dhcp_options=[first, {**first, "ip_version": 4}])
    [port] = lab.neutron_ports(host=node)
    assert [each["opt_value"] for each in port["extra_dhcp_opts"]] == ["a"]


def test_hidden_segments_do_not_mean_anywhere(lab, neutron):
    vif = lab.vif(network_id=lab.network("physnet2"))
    neutron.configure(hide_provider=True)
    node = lab.live_node()
    second = lab.port(node, physical_network="physnet2")

    reply = lab.attach(node, vif)

    assert refusal(reply) == (400, "no_usable_nic")
    assert "admin" in reply.error["faultstring"]
    patch(lab.api, f"/v1/ports/{second}", physical_network="physnet1").ok()
    lab.attach(node, vif).ok()
    [bound] = [each for each in record(lab.api, vif)["conditions"] if each["type"] == "bound"]
    assert "admin" in bound["reason"]
