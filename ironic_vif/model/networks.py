"""A network's addresses, who may use it, and what it gives to a VIF. All pure."""

import bisect
import ipaddress
import itertools
from collections.abc import Iterable, Iterator, Sequence

from ironic_vif.model import errors, ips, vif_keys
from ironic_vif.model.records import Json, Network

# The keys that a VIF takes from its network, unless it gives its own.
DEFAULT_KEYS = ("physical_network", "mtu", "gateway", "routes", "dns")

MOST_ADDRESSES = 16
SMALLEST_IPV6_MTU = 1280

Span = tuple[ips.Address, ips.Address]


def listed(value: str | list[str] | None) -> list[str]:
    """`cidr` and `gateway` are one value, or a list with one of each family."""
    return [value] if isinstance(value, str) else value or []


def prefixes(network: Network) -> list[ips.Prefix]:
    return [ips.prefix(each) for each in listed(network.cidr)]


def span(text: str) -> Span:
    """Of an address, a range such as 10.0.0.1-10.0.0.9, or a prefix. Raises ValueError."""
    if "%" in text:
        raise ValueError(text)
    if "/" in text:
        prefix = ipaddress.ip_network(text)
        return prefix[0], prefix[-1]
    first, _, last = text.partition("-")
    low, high = ips.address(first.strip()), ips.address(last.strip() or first.strip())
    if low.version != high.version or int(low) > int(high):
        raise ValueError(text)
    return low, high


def _reserved_spans(network: Network, version: int) -> list[tuple[int, int]]:
    """Sorted. The gateway, the routers and the name servers need not be listed."""
    routers = [*listed(network.gateway), *(route["nexthop"] for route in network.routes)]
    spans = map(span, (*network.reserved, *routers, *network.dns))
    return sorted((int(low), int(high)) for low, high in spans if low.version == version)


def reserved_among(network: Network, addresses: Iterable[str]) -> set[str]:
    found = set()
    parsed = {text: ips.address(text) for text in addresses}
    for version in {each.version for each in parsed.values()}:
        spans = _reserved_spans(network, version)
        # Spans may overlap, so each reaches as far as any before it.
        reach = list(itertools.accumulate((high for _, high in spans), max))
        for text, address in parsed.items():
            count = bisect.bisect(spans, int(address), key=lambda each: each[0])
            if address.version == version and count and int(address) <= reach[count - 1]:
                found.add(text)
    return found


def _hosts(prefix: ips.Prefix) -> range:
    """Without the prefix's own address, and in IPv4 its broadcast address."""
    return range(int(prefix[0]) + 1, int(prefix[-1]) + (prefix.version == 6))


def unreserved(network: Network, prefix: ips.Prefix, start: str | None = None) -> Iterator[str]:
    """The addresses that may be given out, in order, from `start` on."""
    hosts = _hosts(prefix)
    number = int(ips.address(start)) if start else hosts.start
    for low, high in (*_reserved_spans(network, prefix.version), (hosts.stop, hosts.stop)):
        yield from (str(type(prefix[0])(n)) for n in range(number, min(low, hosts.stop)))
        number = max(number, high + 1)


def check(network: Network) -> None:
    """Raises Invalid if its settings are wrong, or do not fit each other."""
    keys = {key: getattr(network, key) for key in DEFAULT_KEYS}
    vif_keys.check_for_server(keys, "The network's")
    own = [_checked_prefix(each) for each in listed(network.cidr)]
    if len({each.version for each in own}) < len(own):
        raise errors.Invalid("The cidr may have one prefix of each family, IPv4 and IPv6.")
    if any(each.version == 6 for each in own) and (network.mtu or 1500) < SMALLEST_IPV6_MTU:
        raise errors.Invalid(f"With IPv6, the mtu must be at least {SMALLEST_IPV6_MTU}.")
    nexthops = [route["nexthop"] for route in network.routes]
    for key, texts in (("gateway", listed(network.gateway)), ("nexthop", nexthops)):
        for address in map(ips.address, texts):
            is_on_link = key == "nexthop" and address.is_unspecified
            if not (is_on_link or _is_host(address, own) or (own and _is_ipv6_link(address))):
                raise errors.Invalid(f"The {key} {address} is outside the network's cidr.")
    for text in network.reserved:
        try:
            low, high = span(text)
        except ValueError:
            raise errors.Invalid(
                f"reserved has {text!r}, which is no address, prefix or range such as "
                "10.0.0.1-10.0.0.9."
            ) from None
        if not any(low in each and high in each for each in own):
            raise errors.Invalid(f"The reserved {text} is outside the network's cidr.")
    for prefix in own:
        if prefix.num_addresses < 4 or next(unreserved(network, prefix), None) is None:
            raise errors.Invalid(f"The cidr {prefix} is too small: it has no address to give out.")


def _checked_prefix(text: str) -> ips.Prefix:
    try:
        prefix = ipaddress.ip_network(text if "/" in text and "%" not in text else "")
    except ValueError:
        raise errors.Invalid(
            f"The cidr {text!r} is not a network's prefix, such as 10.0.0.0/24."
        ) from None
    if prefix.is_multicast or prefix[0].is_reserved or prefix[0].is_loopback or not int(prefix[0]):
        raise errors.Invalid(f"The cidr {prefix} has no addresses that a server can use.")
    return prefix


def _is_ipv6_link(address: ips.Address) -> bool:
    return address.version == 6 and address.is_link_local


def _is_host(address: ips.Address, own: Sequence[ips.Prefix]) -> bool:
    return any(address in each and int(address) in _hosts(each) for each in own)


def may_use(network: Network, project: str) -> bool:
    return project == network.project or project in network.shared_with


def choose(found: Sequence[Network], project: str | None, *, is_operator: bool) -> Network | None:
    """Of those with one name: the project's own, else an operator's, else the only other one.

    So no project can take over an operator's name by sharing a network. An operator who could mean
    either of the first two must say which.
    """
    own = [each for each in found if project and each.project == project]
    operators = [each for each in found if not each.project]
    best = (own + operators if is_operator else own or operators) or found
    if len(best) > 1:
        raise errors.NetworkAmbiguous(
            f"Several networks are named {best[0].name}. Give the UUID of the one that you mean."
        )
    return best[0] if best else None


def unreserved_addresses_of(network: Network, vif: Json) -> list[str]:
    """Those of the VIF's own `addresses` that the network would otherwise give out."""
    try:
        given, own = [each.ip for each in vif_keys.addresses(vif)], prefixes(network)
    except errors.Invalid:
        return []
    inside = {str(each) for each in given if _is_host(each, own)}
    return sorted(inside - reserved_among(network, inside))


def asked_for(network: Network, vif: Json) -> list[str] | None:
    """The addresses that a VIF asks of a network with a cidr. None if any will do."""
    given = vif.get("addresses")
    if given is None or not network.cidr:
        return None
    if not isinstance(given, list) or len(given) > MOST_ADDRESSES:
        raise errors.Invalid(f"The VIF's addresses must be a list of at most {MOST_ADDRESSES}.")
    found = []
    for text in given:
        try:
            asked = ips.interface(text if isinstance(text, str) and "%" not in text else "")
        except ValueError:
            raise errors.Invalid(f"The VIF's addresses has {text!r}, which is none.") from None
        own = [each for each in prefixes(network) if "/" not in text or each == asked.network]
        if not _is_host(asked.ip, own):
            raise errors.Invalid(f"The address {text} is outside the cidr of {network.name}.")
        found.append(str(asked.ip))
    return list(dict.fromkeys(found))


def settings_for(network: Network, vif: Json, addresses: Sequence[str]) -> Json:
    """What a VIF that names the network, and has these of its addresses, gets from it."""
    if network.mtu and type(vif.get("mtu")) is int and vif["mtu"] > network.mtu:
        raise errors.Invalid(f"The VIF's mtu is larger than the {network.mtu} of {network.name}.")
    physical_network = network.physical_network
    if physical_network and vif.get("physical_network") not in (None, physical_network):
        raise errors.Invalid(f"{network.name} is on the physical network {physical_network}.")
    own = {key: getattr(network, key) for key in DEFAULT_KEYS}
    found: Json = {"network": network.uuid, "vlan": network.vlan}
    if network.cidr:
        lengths = {each.version: each.prefixlen for each in prefixes(network)}
        held = [ips.address(each) for each in addresses]
        found["addresses"] = [f"{each}/{lengths[each.version]}" for each in held]

        def is_next_hop(text: str) -> bool:
            """Not if it is the VIF's own address, or of a family in which the VIF has none."""
            hop = ips.address(text)
            return hop not in held and any(each.version == hop.version for each in held)

        own["gateway"] = [each for each in listed(network.gateway) if is_next_hop(each)]
        own["routes"] = [each for each in network.routes if is_next_hop(each["nexthop"])]
    return found | {key: value for key, value in own.items() if value and vif.get(key) is None}
