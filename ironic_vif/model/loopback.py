"""Which addresses a service without credentials may listen on and serve."""

import functools
import ipaddress

REMOTE_ADVICE = (
    "With [DEFAULT] auth_strategy = noauth only loopback addresses are served. "
    "Choose keystone or http_basic, or set [api] allow_remote_noauth."
)


def parse_ip(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


@functools.lru_cache(maxsize=64)
def is_loopback(text: str) -> bool:
    address = parse_ip(text)
    return address is not None and address.is_loopback
