"""The network config that a node's operating system gets."""

import types

import pytest

from tests.support.cli import Cli
from tests.support.lab import fresh_mac, fresh_name


def config(lab, node, query=""):
    return lab.api.get(f"/v1/nodes/{node}/network/config{query}")


@pytest.fixture
def trunked(lab):
    """A bond with an untagged and a tagged network, both with a gateway."""
    node, macs = lab.node(), [fresh_mac() for _ in range(4)]
    properties = {"bond_xmit_hash_policy": "layer3+4", "lacp_rate": 1, "switch_bond": "Po7"}
    bond = lab.group(node, address=macs[2], mode="4", properties=properties)
    for mac in macs[:2]:
        lab.port(node, address=mac, portgroup_uuid=bond)
    blue, storage = lab.network(mtu=9000), lab.network()
    lab.subnet(blue, gateway_ip="192.0.2.1", dns_nameservers=["192.0.2.53"])
    lab.subnet(blue, "2001:db8::/64", ip_version=6, gateway_ip="2001:db8::1")
    route = {"destination": "10.9.0.0/16", "nexthop": "198.51.100.9"}
    lab.subnet(storage, "198.51.100.0/24", gateway_ip="198.51.100.1", host_routes=[route])
    lab.subnet(storage, "2001:db8:1::/64", ip_version=6, ipv6_address_mode="slaac")
    vif, subport = lab.vif(network_id=blue), lab.vif(network_id=storage, mac_address=macs[3])
    lab.trunk(vif, {200: subport})
    lab.attach(node, vif).ok()
    return types.SimpleNamespace(node=node, macs=macs, vif=vif, subport=subport)


def test_netplan(lab, trunked):
    first, second, bond, subport = trunked.macs

    assert config(lab, trunked.node, "?format=netplan").ok()["network"] == {
        "version": 2,
        "ethernets": {
            "nic0": {"match": {"macaddress": first}, "mtu": 9000},
            "nic1": {"match": {"macaddress": second}, "mtu": 9000},
        },
        "bonds": {
            "bond0": {
                "interfaces": ["nic0", "nic1"],
                "parameters": {
                    "mode": "802.3ad",
                    "mii-monitor-interval": 100,
                    "transmit-hash-policy": "layer3+4",
                    "lacp-rate": "fast",
                },
                "macaddress": bond,
                "mtu": 9000,
                "accept-ra": False,
                "addresses": ["192.0.2.2/24", "2001:db8::2/64"],
                "routes": [
                    {"to": "0.0.0.0/0", "via": "192.0.2.1"},
                    {"to": "::/0", "via": "2001:db8::1"},
                ],
                "nameservers": {"addresses": ["192.0.2.53"]},
            }
        },
        "vlans": {
            "bond0.200": {
                "id": 200,
                "link": "bond0",
                "macaddress": subport,
                "mtu": 1500,
                "accept-ra": True,
                "addresses": ["198.51.100.2/24"],
                "routes": [{"to": "10.9.0.0/16", "via": "198.51.100.9"}],
            }
        },
    }


def test_network_data(lab, trunked):
    data = config(lab, trunked.node).ok()

    assert [(link["id"], link["type"], link.get("vif_id")) for link in data["links"]] == [
        ("nic0", "phy", None),
        ("nic1", "phy", None),
        ("bond0", "bond", trunked.vif),
        ("bond0.200", "vlan", trunked.subport),
    ]
    assert [
        (n["link"], n["type"], n.get("ip_address"), n.get("netmask")) for n in data["networks"]
    ] == [
        ("bond0", "ipv4", "192.0.2.2", "255.255.255.0"),
        ("bond0", "ipv6", "2001:db8::2", "ffff:ffff:ffff:ffff::"),
        ("bond0.200", "ipv4", "198.51.100.2", "255.255.255.0"),
        ("bond0.200", "ipv6_slaac", None, None),
    ]
    assert data["services"] == [{"type": "dns", "address": "192.0.2.53"}]


def test_a_service_network_has_its_own_config(lab):
    node, vif = lab.live_node(), lab.vif()
    lab.attach(node, vif).ok()
    (port,) = lab.set_target(node, "cleaning")["service_ports"]

    for query, expected in (
        ("", [vif]),
        ("?purpose=cleaning", [port["id"]]),
        ("?purpose=rescuing", []),
    ):
        assert [link["vif_id"] for link in config(lab, node, query).ok()["links"]] == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, {"mtu": 1500, "dhcp4": True}),
        (
            {"addresses": ["192.0.2.5/32"], "gateway": "192.0.2.1", "dns": ["::1"], "mtu": 9000},
            {
                "mtu": 9000,
                "addresses": ["192.0.2.5/32"],
                "routes": [{"to": "0.0.0.0/0", "via": "192.0.2.1", "on-link": True}],
                "nameservers": {"addresses": ["::1"]},
            },
        ),
        ({"addresses": []}, {"mtu": 1500, "link-local": [], "optional": True}),
        ({"addresses": ["192.0.2.5\n  evil: 1"]}, None),
        ({"gateway": ["192.0.2.1", "192.0.2.2"]}, None),
        ({"routes": ["10.9.0.0/16"]}, None),
    ],
)
def test_a_vif_that_describes_itself(lab, keys, expected):
    node, mac = lab.node(network_interface="standalone"), fresh_mac()
    lab.port(node, address=mac)
    lab.attach(node, fresh_name(), **keys).ok()

    reply = config(lab, node, "?format=netplan")

    if expected:
        assert reply.ok()["network"]["ethernets"] == {
            "nic0": {"match": {"macaddress": mac}, "accept-ra": False, **expected}
        }
    else:
        assert (reply.status, "not valid" in reply.error["faultstring"]) == (409, True)


@pytest.mark.installs
def test_cloud_init_and_netplan_accept_it(lab, trunked, converters, tmp_path):
    cli = Cli(lab.api.url)
    ours, theirs = tmp_path / "netplan", tmp_path / "cloud-init"
    (ours / "etc/netplan").mkdir(parents=True)
    (ours / "etc/netplan/50.yaml").write_text(cli.ok("network-config", trunked.node, "--netplan"))
    nics = dict(zip(("eno1", "eno2"), trunked.macs, strict=False))
    converters.cloud_init(config(lab, trunked.node).ok(), nics, theirs, "netplan")

    for root in (ours, theirs):
        files = converters.netplan(root)
        bond, vlan = (
            {
                *files[f"10-netplan-{name}.network"].split(),
                *files[f"10-netplan-{name}.netdev"].split(),
            }
            for name in ("bond0", "bond0.200")
        )
        assert bond >= {"Mode=802.3ad", "MTUBytes=9000", "VLAN=bond0.200", "DNS=192.0.2.53"}
        assert bond >= {"Address=192.0.2.2/24", "Address=2001:db8::2/64", "Gateway=192.0.2.1"}
        assert bond >= {"Gateway=2001:db8::1", "TransmitHashPolicy=layer3+4"}
        assert vlan >= {"Id=200", "Address=198.51.100.2/24", "Destination=10.9.0.0/16"}
        assert f"MACAddress={trunked.macs[3]}" in vlan
        assert sum("Bond=bond0" in text for text in files.values()) == 2


@pytest.mark.parametrize("form", ["", "?format=netplan"])
def test_no_text_rides_in_an_address(lab, form):
    node, zone = lab.node(network_interface="standalone"), "%x\n  rider"
    lab.port(node)
    keys = {"addresses": [f"fd00::5{zone}/64"], "gateway": f"fe80::1{zone}"}
    lab.attach(node, vif := fresh_name(), **keys, dns=[f"fd00::53{zone}"]).ok()

    text = config(lab, node, form).text

    assert all(address in text for address in ("fd00::5", '"fe80::1"', '"fd00::53"'))
    assert "rider" not in text
    assert lab.api.get(f"/v1/vifs/{vif}").ok()["fixed_ips"] == [{"ip_address": "fd00::5"}]


def test_a_trunk_with_more_networks_than_fit_one_request(lab):
    node, parent, subports = lab.live_node(), lab.vif(), {}
    for tag in range(100, 210):
        network = lab.network()
        lab.subnet(network, f"10.0.{tag}.0/24")
        subports[tag] = lab.vif(network_id=network)
    lab.trunk(parent, subports)
    lab.attach(node, parent).ok()

    vlans = config(lab, node, "?format=netplan").ok()["network"]["vlans"].values()

    assert {v["id"]: v["addresses"] for v in vlans} == {t: [f"10.0.{t}.2/24"] for t in subports}
