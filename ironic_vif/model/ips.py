"""IP addresses as numbers and nothing else. Each function raises ValueError.

The ipaddress module takes any text after a % for an IPv6 zone, and prints it again. A zone
names a device of the machine that reads it, so none that we are given can mean anything.
"""

import ipaddress

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Interface = ipaddress.IPv4Interface | ipaddress.IPv6Interface
Prefix = ipaddress.IPv4Network | ipaddress.IPv6Network


def address(text: object) -> Address:
    return ipaddress.ip_address(ipaddress.ip_address(str(text)).packed)


def interface(text: object) -> Interface:
    given = ipaddress.ip_interface(str(text))
    return ipaddress.ip_interface((given.packed, given.network.prefixlen))


def prefix(text: object) -> Prefix:
    return interface(text).network
