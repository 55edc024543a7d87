"""The keys of a VIF that say where it goes and how its server uses it. All pure.

Each function raises Invalid if its keys are wrong.
"""

from collections.abc import Callable

from ironic_vif.model import errors, ips, vlans
from ironic_vif.model.records import Json

SMALLEST_MTU, LARGEST_MTU = 68, 65535
# These are for the server's operating system, or only choose the NIC.
_OFF_THE_WIRE = frozenset(
    {"addresses", "dns", "gateway", "mtu", "physical_network", "port_uuid", "portgroup_uuid"}
)


def on_the_wire(vif: Json) -> Json:
    """Any other key may mean something to a controller or a plug-in."""
    given = {key: value for key, value in vif.items() if value is not None}
    return {key: given[key] for key in given.keys() - _OFF_THE_WIRE} | {
        "tagged": vif.get("tagged") or False
    }


def physical_networks(vif: Json) -> list[str]:
    name = vif.get("physical_network")
    if name is not None and not isinstance(name, str):
        raise errors.Invalid("The VIF's physical_network must be a string.")
    return [name] if name else []


def vlan(vif: Json) -> int:
    if not vlans.is_vlan(vif.get("vlan")):
        raise errors.Invalid(
            f"The VIF needs a vlan: a whole number from {vlans.LOWEST} to {vlans.HIGHEST}."
        )
    return int(vif["vlan"])


def tag(vif: Json) -> int:
    """The VLAN of a tagged VIF, and 0 for an untagged one."""
    return vlan(vif) if vif.get("tagged") is True else 0


def fixed_ips(vif: Json) -> list[Json]:
    """Its addresses, in the form of Neutron's. A zone is dropped, as a stored VIF may have one."""
    found = _each(vif, "addresses", _with_prefix, "addresses in CIDR form, such as 192.0.2.5/24")
    return [{"ip_address": each} for each in found]


def check_all(vif: Json) -> None:
    """For an interface that gives each key its documented meaning."""
    vlan(vif)
    _refuse_zones(vif)
    fixed_ips(vif)
    _each(vif, "dns", _address, "IP addresses")
    if not isinstance(vif.get("tagged"), bool | None):
        raise errors.Invalid("The VIF's tagged must be true or false.")
    if (gateway := vif.get("gateway")) is not None and _parsed(gateway, _address) is None:
        raise errors.Invalid("The VIF's gateway must be an IP address.")
    mtu = vif.get("mtu")
    if mtu is not None and not (type(mtu) is int and SMALLEST_MTU <= mtu <= LARGEST_MTU):
        raise errors.Invalid(
            f"The VIF's mtu must be a whole number from {SMALLEST_MTU} to {LARGEST_MTU}."
        )


def _refuse_zones(vif: Json) -> None:
    for key in ("addresses", "gateway", "dns"):
        given = vif[key] if isinstance(vif.get(key), list) else [vif.get(key)]
        if any(isinstance(each, str) and "%" in each for each in given):
            raise errors.Invalid(f"The VIF's {key} must not have a zone. Leave out the % part.")


def _address(text: str) -> str | None:
    return str(ips.address(text))


def _with_prefix(text: str) -> str | None:
    return str(ips.interface(text).ip) if "/" in text else None


def _parsed(value: object, parse: Callable[[str], str | None]) -> str | None:
    try:
        return parse(value) if isinstance(value, str) else None
    except ValueError:
        return None


def _each(vif: Json, key: str, parse: Callable[[str], str | None], what: str) -> list[str]:
    given = [] if vif.get(key) is None else vif[key]
    found = [_parsed(each, parse) for each in given] if isinstance(given, list) else [None]
    if None in found:
        raise errors.Invalid(f"The VIF's {key} must be a list of {what}.")
    return list(filter(None, found))
