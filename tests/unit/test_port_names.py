"""Which names are one switch port."""

import pytest

from ironic_vif.model.port_names import may_be_same, whole_name


@pytest.mark.parametrize(
    ("spelt", "whole"),
    [
        ("Gi1/0/1", "GigabitEthernet1/0/1"),
        ("gigabitethernet 1/0/01", "GigabitEthernet1/0/1"),
        ("Et49", "Ethernet49"),
        ("Tw1/0/1", "TwoGigabitEthernet1/0/1"),
        ("Twe1/0/1", "TwentyFiveGigE1/0/1"),
        ("TwoH1/0/1", "TwoHundredGigE1/0/1"),
        ("TwoHundredGigE1/0/1", "TwoHundredGigE1/0/1"),
        ("TenGigE0/10", "TenGigabitEthernet0/10"),
        ("Fo1/1/1", "FortyGigabitEthernet1/1/1"),
        ("Fou1/0/1", "FourHundredGigE1/0/1"),
        ("port-channel100", "Port-channel100"),
        ("Tengine1", "Tengine1"),
        ("et-0/0/1", "et-0/0/1"),
    ],
)
def test_an_abbreviation_is_expanded(spelt, whole):
    assert whole_name(spelt) == whole


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Ethernet49", "Et49", True),
        ("Ethernet49", "ETH 049", True),
        ("Tw1/0/1", "TwentyFiveGigE1/0/1", True),
        ("swp49", "SWP49", True),
        ("Ethernet49", "Ethernet4/9", False),
        ("Te1/1/1", "Gi1/1/1", False),
        ("eno1", "ens1", False),
        ("po1", "port1", False),
    ],
)
def test_names_that_may_be_one_port(one, other, same):
    assert may_be_same(one, other) is same
