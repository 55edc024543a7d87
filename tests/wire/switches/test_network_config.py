"""Servers that know nothing but their generated config reach each other."""

import contextlib
import ipaddress
import json

from tests.support.cli import Cli
from tests.support.http import eventually
from tests.support.lab import fresh_name
from tests.support.switch_nodes import link
from tests.support.wire.bonded_servers import BondedServer
from tests.support.wire.switches import BRIDGE


def nics_by_mac(server):
    shown = json.loads(server.run("ip", "-json", "link"))
    return {each["address"]: each["ifname"] for each in shown if each["ifname"] in server.NICS}


def set_up(server, macs, mode, devices):
    """Each device is its VLAN or None, its MAC address, its MTU and its addresses."""
    assert (sorted(map(nics_by_mac(server).get, macs)), mode) == (list(server.NICS), "802.3ad")
    server.bond()
    names = [server.add_vlan(vlan) if vlan else BRIDGE for vlan, *_ in devices]
    for name, (_, mac, mtu, addresses) in zip(names, devices, strict=True):
        server.run("ip", "link", "set", name, "address", mac, "mtu", mtu)
        for address in addresses:
            server.run("ip", "address", "add", address, "dev", name)
    eventually(server.has_lacp)


def from_netplan(server, config):
    network = config["network"]
    (bond,) = network["bonds"].values()
    macs = [network["ethernets"][name]["match"]["macaddress"] for name in bond["interfaces"]]
    devices = [
        (each.get("id"), each["macaddress"], each["mtu"], each["addresses"])
        for each in (bond, *network["vlans"].values())
    ]
    set_up(server, macs, bond["parameters"]["mode"], devices)


def from_network_data(server, config):
    links = {each["id"]: each for each in config["links"]}
    (bond,) = (each for each in links.values() if each["type"] == "bond")
    devices = []
    for network in config["networks"]:
        on = links[network["link"]]
        mac = on.get("vlan_mac_address") or on["ethernet_mac_address"]
        address = ipaddress.ip_interface((network["ip_address"], network["netmask"]))
        devices.append((on.get("vlan_id"), mac, on["mtu"], [address]))
    macs = [links[name]["ethernet_mac_address"] for name in bond["bond_links"]]
    set_up(server, macs, bond["bond_mode"], devices)


def enrol(lab, server):
    switch, node = server.switch, lab.node(network_interface="switch")
    made = {} if switch.makes_bonds else {"switch_bond": switch.add_bond(server.switch_ports)[0]}
    bond = lab.group(node, mode="802.3ad", properties=made)
    macs = {name: mac for mac, name in nics_by_mac(server).items()}
    for nic, port in zip(server.NICS, server.switch_ports, strict=True):
        cable = link(switch, port)
        lab.port(node, address=macs[nic], portgroup_uuid=bond, local_link_connection=cable)
    return node


def test_a_server_reaches_its_peer_on_both_vlans(lab, fabric):
    cli = Cli(lab.api.url)
    with contextlib.ExitStack() as stack:
        first, second = (
            stack.enter_context(BondedServer(leaf, sorted(fresh_name("p")[:12] for _ in "ab")))
            for leaf in fabric.leaves
        )
        nodes = [enrol(lab, server) for server in (first, second)]

        def apply(tagged):
            groups = []
            for host, node in enumerate(nodes, 1):
                vifs = [{"vlan": 170, "addresses": [f"192.0.2.{host}/24"]}]
                vifs += [{"vlan": 171, "tagged": True, "addresses": [f"198.51.100.{host}/24"]}]
                groups.append({"nodes": [node], "target": "tenant", "vifs": vifs[: 1 + tagged]})
            cli.ok("apply", "-", input=json.dumps({"groups": groups}))

        apply(tagged=True)
        from_netplan(first, json.loads(cli.ok("network-config", nodes[0], "--netplan")))
        from_network_data(second, json.loads(cli.ok("network-config", nodes[1])))

        assert (first.pings("192.0.2.2"), first.pings("198.51.100.2")) == (True, True)

        apply(tagged=False)

        assert (first.pings("192.0.2.2"), first.pings("198.51.100.2", 1)) == (True, False)
