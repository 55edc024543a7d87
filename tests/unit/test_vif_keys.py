"""The keys of a VIF that go into its server's network config."""

import pytest

from ironic_vif.model import errors, vif_keys

ROUTE = {"destination": "10.9.0.0/16", "nexthop": "192.0.2.9"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (None, {}),
        ([], {}),
        ("192.0.2.1", {4: "192.0.2.1"}),
        (["2001:DB8::1", "192.0.2.1"], {4: "192.0.2.1", 6: "2001:db8::1"}),
    ],
)
def test_gateways(given, expected):
    found = vif_keys.gateways({"gateway": given})

    assert {version: str(each) for version, each in found.items()} == expected


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("gateway", ["192.0.2.1", "192.0.2.2"]),
        ("gateway", [1]),
        ("gateway", ["fe80::1%eth0"]),
        ("routes", ROUTE),
        ("routes", ["10.9.0.0/16"]),
        ("routes", [{"destination": "10.9.0.0/16"}]),
        ("routes", [{**ROUTE, "metric": 5}]),
        ("routes", [{**ROUTE, "destination": "10.9.0.0"}]),
        ("routes", [{**ROUTE, "nexthop": "2001:db8::1"}]),
        ("routes", [{"destination": "fd00::/8", "nexthop": "fe80::1%eth0"}]),
    ],
)
def test_a_wrong_key_is_named(key, value):
    with pytest.raises(errors.Invalid, match=f"The VIF's {key} must"):
        vif_keys.check_all({"vlan": 100, key: value})


def test_routes_do_not_reach_the_switch():
    vif = {"vlan": 100, "addresses": [], "routes": [ROUTE]}

    vif_keys.check_all(vif)

    assert vif_keys.on_the_wire(vif) == {"vlan": 100, "tagged": False}
