"""What the generic-switch driver sends to Cisco's switches, and what it reads from them."""

import re

import pytest
from netmiko.exceptions import ConfigInvalidException

from ironic_vif.model import vlans
from ironic_vif.model.switches import NO_VLAN, PortState
from ironic_vif.switch.base import Batch, PortChange, Refused, Unreachable, UplinkChange
from ironic_vif.switch.drivers.generic.driver import GenericSwitchDriver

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

    def is_alive(self):
        return True

    def send_config_set(self, commands, error_pattern, **options):
        for command in commands:
            self.sent.append(command)
            if re.search(error_pattern, self.answer):
                raise ConfigInvalidException(f"Invalid input detected at command: {command}")


def driver(kind, answer="", **keys):
    keys = {"device_type": kind, "ip": "127.0.0.1", "ngs_save_configuration": "false", **keys}
    made = GenericSwitchDriver("leaf1", keys, 5)
    made._session = Session(answer)
    return made


def change(before, wanted, port="Eth1/7"):
    return PortChange(port, wanted, [before])


def trunk(native, *tagged):
    return PortState(native, frozenset(tagged), is_trunk=True)


ACCESS = "static access"
IOS_PORTS = [
    ("Gi1/0/1", ACCESS, ACCESS, "100 (web)", "1 (default)", "ALL"),
    ("Gi1/0/2", ACCESS, "down", "101 (Inactive)", "1 (default)", "ALL"),
    ("Po7", "trunk", "trunk", "1 (default)", "100 (web)", "100,200-202"),
    ("Te1/1/1", "trunk", "trunk", "1 (default)", "1 (default)", "7,8,\n     9"),
    ("Gi1/0/3", "dynamic auto", ACCESS, "100 (web)", "1 (default)", "ALL"),
    ("Gi1/0/4", "trunk", "trunk", "1 (default)", "1 (default)", "NONE"),
    ("Gi1/0/5", "private-vlan host", "down", "1 (default)", "1 (default)", "ALL"),
    ("Gi1/0/6", ACCESS, ACCESS, "unassigned", "1 (default)", "ALL"),
]
IOS = "".join(IOS_PORT.format(*each) for each in IOS_PORTS)
PORT = "GigabitEthernet1/0/1"


def sent_for(before, wanted, **keys):
    device = driver("netmiko_cisco_ios", IOS, **{"ngs_manage_vlans": "false", **keys})
    device.read()
    device.apply(Batch([PortChange(PORT, wanted, [before])]))
    assert f"interface {PORT}" in device._session.sent
    return [each.replace("switchport ", "") for each in device._session.sent if PORT not in each]


def test_a_closed_port_is_a_trunk_with_no_vlan():
    assert sent_for(PortState(100), PortState(None)) == [
        *("trunk allowed vlan none", "trunk native vlan 1", "mode trunk", "nonegotiate")
    ]


def test_the_native_vlan_of_a_port_with_only_tagged_vifs_is_not_allowed_on_it():
    sent = sent_for(trunk(100, 1, 2), trunk(None, 1, 2))
    assert sent[:2] == ["trunk allowed vlan 1-2", "trunk native vlan 3"]


def test_a_port_is_protected_for_as_long_as_it_has_a_service_vlan():
    cleaning = PortState(11, isolated=True)
    assert sent_for(PortState(None), cleaning) == ["protected", "access vlan 11", "mode access"]
    assert sent_for(cleaning, PortState(100)) == ["access vlan 100", "mode access", "no protected"]


def test_a_new_vlan_is_created_first():
    assert sent_for(PortState(None), PortState(100), ngs_manage_vlans="true")[0] == "vlan 100"


def test_an_uplink_keeps_its_other_vlans():
    device = driver("netmiko_cisco_ios", ngs_manage_vlans="false")
    device.apply(Batch(uplinks=[UplinkChange("Po7", frozenset({202}), frozenset({200}))]))
    changes = [f"switchport trunk allowed vlan {each}" for each in ("add 202", "remove 200")]
    assert device._session.sent == ["interface Po7", *changes]


def test_a_port_that_ngs_does_not_allow_is_refused_without_trying():
    device = driver("netmiko_cisco_ios", ngs_allowed_ports="Eth1/1")
    assert "ngs_allowed_ports" in device.refusal(change(PortState(1), PortState(2)))


@pytest.mark.parametrize("error", ["% Invalid input detected", "Command authorization failed."])
def test_nothing_is_sent_after_an_error(error):
    device = driver("netmiko_cisco_ios", f"sw(config)#\n{error}", ngs_manage_vlans="false")
    with pytest.raises(Refused, match="interface Eth1/7"):
        device.apply(Batch([change(PortState(999), PortState(100))]))
    assert device._session.sent == ["interface Eth1/7"]


def test_nothing_is_sent_after_the_deadline():
    device = driver("netmiko_cisco_ios")
    with pytest.raises(Unreachable):
        device.apply(Batch([change(PortState(999), PortState(100))], deadline=0))
    assert device._session.sent == []


def test_a_device_that_cannot_be_read_back_is_refused():
    with pytest.raises(ValueError, match=r"cannot be read back.*standalone"):
        driver("netmiko_arista_eos")


def test_ios_is_read_back_without_the_ports_that_are_not_understood():
    protected = IOS_PORT.format("Gi1/0/7", ACCESS, ACCESS, "11", "1", "ALL") + "Protected: true\n"
    assert driver("netmiko_cisco_ios", IOS + protected).read() == {
        "GigabitEthernet1/0/1": PortState(100),
        # It is on that VLAN again as soon as someone creates it, so it is not closed.
        "GigabitEthernet1/0/2": PortState(NO_VLAN),
        "Port-channel7": trunk(100, 200, 201, 202),
        "TenGigabitEthernet1/1/1": trunk(None, 7, 8, 9),
        # A server could negotiate a trunk on it.
        "GigabitEthernet1/0/3": PortState(100, vlans.ALL),
        "GigabitEthernet1/0/4": trunk(None),
        "GigabitEthernet1/0/7": PortState(11, isolated=True),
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
        "Ethernet1/2": PortState(NO_VLAN),
        "Port-channel9": trunk(None, 7, 8),
    }


def test_a_device_is_known_by_its_serial_number():
    device = driver("netmiko_cisco_ios", "512K bytes of memory.\nProcessor board ID FOC1234X5\n")
    assert device.identity() == "serial number FOC1234X5"


@pytest.mark.parametrize("answer", ["", "% Authorization failed."])
def test_an_answer_that_is_not_understood_is_no_reading(answer):
    with pytest.raises(Unreachable, match="not understood"):
        driver("netmiko_cisco_ios", answer).read()
