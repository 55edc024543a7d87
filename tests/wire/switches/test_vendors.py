"""What the generic-switch driver sends to each vendor, and what it reads from Cisco's."""

import importlib.metadata

import pytest

from ironic_vif.model import vlans
from ironic_vif.model.switches import PortState
from ironic_vif.switch.base import Batch, PortChange, Refused, Unreachable, UplinkChange
from ironic_vif.switch.drivers.generic.driver import GenericSwitchDriver

# NGS gives these a name that netmiko does not know.
UNLOADABLE = {"netmiko_hpe_comware", "netmiko_ruijie"}
KINDS = sorted(
    name
    for name in importlib.metadata.entry_points(group="generic_switch.devices").names - UNLOADABLE
    if name.startswith("netmiko_")
)
IOS_PORT = """\
Name: {}
Switchport: Enabled
Administrative Mode: {}
Operational Mode: {}
Access Mode VLAN: {}
Trunking Native Mode VLAN: {}
Trunking VLANs Enabled: {}
Pruning VLANs Enabled: 2-1001

"""
NXOS_PORT = """\
Name: {}
  Switchport: Enabled
  Operational Mode: {}
  Access Mode VLAN: {}
  Trunking Native Mode VLAN: {}
  Trunking VLANs Allowed: {}
"""


class Session:
    """Stands for netmiko's connection. Every command gets the same answer."""

    def __init__(self, answer=""):
        self.answer, self.sent = answer, []

    def send_command(self, command, **options):
        return self.answer

    def send_config_set(self, commands, **options):
        self.sent += commands
        return self.answer


def driver(kind, answer="", **keys):
    keys = {"device_type": kind, "ip": "127.0.0.1", "ngs_save_configuration": "false", **keys}
    made = GenericSwitchDriver("leaf1", keys, 5)
    made._session = Session(answer)
    return made


def change(before, wanted, port="Eth1/7"):
    return PortChange(port, wanted, [before])


def trunk(native, *tagged):
    return PortState(native, frozenset(tagged), is_trunk=True)


@pytest.mark.parametrize("kind", KINDS)
def test_each_vendor_gets_commands_for_the_port_and_the_vlan(kind):
    device, move = driver(kind), change(PortState(999), PortState(123))

    commands = "\n".join(device._commands.of(Batch([move])))

    assert device.refusal(move) is None
    assert "Eth1/7" in commands
    assert "123" in commands


def test_a_tag_is_added_or_removed_without_touching_the_others():
    device = driver("netmiko_cisco_ios", ngs_manage_vlans="false")
    uplink = UplinkChange("Eth1/48", frozenset({202}), frozenset({200}))

    device.apply(Batch([change(trunk(100, 200, 201), trunk(100, 201, 202))], [uplink]))

    tags = ["switchport trunk allowed vlan add 202", "switchport trunk allowed vlan remove 200"]
    assert [each for each in device._session.sent if "vlan" in each] == tags * 2


def test_the_old_tags_go_before_a_port_is_plugged_again():
    device = driver("netmiko_cisco_ios")

    device.apply(Batch([change(trunk(100, 200), trunk(101, 201))]))

    sent = device._session.sent
    assert sent.index("switchport trunk allowed vlan none") < sent.index(
        "switchport trunk native vlan 101"
    )


@pytest.mark.parametrize(
    ("kind", "keys", "wrong", "words"),
    [
        ("netmiko_cisco_nxos", {}, change(PortState(1), trunk(1, 2)), "no commands for tagged"),
        ("netmiko_arista_eos", {}, change(PortState(1), PortState(2), "Eth1-48"), "many ports"),
        ("netmiko_arista_eos", {}, change(PortState(1), PortState(2), "all"), "many ports"),
        (
            "netmiko_cisco_ios",
            {"ngs_allowed_ports": "Eth1/1"},
            change(PortState(1), PortState(2)),
            "ngs_allowed_ports",
        ),
    ],
)
def test_what_is_refused_without_trying(kind, keys, wrong, words):
    assert words in driver(kind, **keys).refusal(wrong)


def test_an_error_that_ngs_has_no_pattern_for_is_a_refusal():
    device = driver("netmiko_cisco_ios", "sw(config)#interface Eth1/7\n% Invalid input detected")

    with pytest.raises(Refused, match="Invalid input"):
        device.apply(Batch([change(PortState(999), PortState(100))]))


def test_nothing_is_sent_after_the_deadline():
    device = driver("netmiko_cisco_ios")

    with pytest.raises(Unreachable):
        device.apply(Batch([change(PortState(999), PortState(100))], deadline=0))
    assert device._session.sent == []


def test_ios_is_read_back():
    access = "static access"
    ports = [
        ("Gi1/0/1", access, access, "100 (web)", "1 (default)", "ALL"),
        ("Gi1/0/2", access, "down", "101 (Inactive)", "1 (default)", "ALL"),
        ("Po7", "trunk", "trunk", "1 (default)", "100 (web)", "100,200-202"),
        ("Te1/1/1", "trunk", "trunk", "1 (default)", "1 (default)", "7,8"),
        ("Gi1/0/3", "dynamic auto", access, "100 (web)", "1 (default)", "ALL"),
    ]

    read = driver("netmiko_cisco_ios", "".join(IOS_PORT.format(*each) for each in ports)).read()

    assert read == {
        "GigabitEthernet1/0/1": PortState(100),
        "GigabitEthernet1/0/2": PortState(None),
        "Port-channel7": trunk(100, 200, 201, 202),
        "TenGigabitEthernet1/1/1": trunk(None, 7, 8),
        # A server could negotiate a trunk on it.
        "GigabitEthernet1/0/3": PortState(100, vlans.ALL),
    }


def test_nxos_is_read_back():
    ports = [
        ("Ethernet1/1", "access", "100 (web)", "1 (default)", "1-4094"),
        ("Ethernet1/2", "access", "101 (Vlan not created)", "1 (default)", "1-4094"),
        ("port-channel9", "trunk", "1 (default)", "1 (default)", "7-8"),
    ]

    read = driver("netmiko_cisco_nxos", "".join(NXOS_PORT.format(*each) for each in ports)).read()

    assert read == {
        "Ethernet1/1": PortState(100),
        "Ethernet1/2": PortState(None),
        "Port-channel9": trunk(None, 7, 8),
    }


@pytest.mark.parametrize("answer", ["", "% Authorization failed."])
def test_an_answer_that_is_not_understood_is_no_reading(answer):
    with pytest.raises(Unreachable, match="not understood"):
        driver("netmiko_cisco_ios", answer).read()
