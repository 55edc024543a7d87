"""The few Ethernet frames that a lab server sends and understands. All pure."""

import socket
import struct
import typing

DISCOVER, OFFER, REQUEST, ACK = 1, 2, 3, 5
_IPV4, _ARP, _VLAN = b"\x08\x00", b"\x08\x06", b"\x81\x00"
LLDP, _EXPERIMENT, _MARK = b"\x88\xcc", b"\x88\xb5", b"marked frame"
_NEAREST_BRIDGE = bytes.fromhex("0180c200000e")
_EVERYONE = b"\xff" * 6
_COOKIE = bytes([99, 130, 83, 99])
_WANTED_ADDRESS, _KIND, _SERVER, _WANTED_OPTIONS, BOOT_FILE, _END = 50, 53, 54, 55, 67, 255


class DhcpReply(typing.NamedTuple):
    transaction: bytes
    address: str
    options: dict

    @property
    def kind(self):
        return self.options[_KIND][0]


def _broadcast(mac, vlan, kind, payload):
    tag = _VLAN + struct.pack("!H", vlan) if vlan else b""
    return (_EVERYONE + mac + tag + kind + payload).ljust(60, b"\0")


def arp_probe(mac, vlan, address):
    """Asks who has the address, for a sender that has none."""
    header = struct.pack("!H2sBBH", 1, _IPV4, 6, 4, 1)
    return _broadcast(mac, vlan, _ARP, header + mac + bytes(10) + socket.inet_aton(address))


def marked(mac, tags, number):
    """A broadcast with these VLAN tags, the outermost first, that carries a number."""
    header = b"".join(_VLAN + struct.pack("!H", tag) for tag in tags)
    return (_EVERYONE + mac + header + _EXPERIMENT + _MARK + struct.pack("!d", number)).ljust(64)


def mark_of(frame):
    """The number in a marked frame, or None for another."""
    _, found, rest = frame.partition(_MARK)
    return struct.unpack_from("!d", rest)[0] if found else None


def lldp(mac, system, port):
    """An advertisement of this system name and port."""
    fields = {1: b"\4" + mac, 2: b"\5" + port.encode(), 3: b"\0\x78", 5: system.encode(), 0: b""}
    body = b"".join(struct.pack("!H", kind << 9 | len(v)) + v for kind, v in fields.items())
    return (_NEAREST_BRIDGE + mac + LLDP + body).ljust(60, b"\0")


def arp_answerer(frame):
    """The address that an ARP reply speaks for, or None for another frame."""
    if frame[12:14] == _ARP and frame[20:22] == b"\0\2":
        return socket.inet_ntoa(frame[28:32])
    return None


def dhcp_request(mac, vlan, transaction, offer=None):
    """A DISCOVER, or the REQUEST that takes an offer."""
    options = {_KIND: bytes([REQUEST if offer else DISCOVER]), _WANTED_OPTIONS: bytes([BOOT_FILE])}
    if offer:
        options[_WANTED_ADDRESS] = socket.inet_aton(offer.address)
        options[_SERVER] = offer.options[_SERVER]
    body = struct.pack("!4B4s20x16s192x4s", 1, 1, 6, 0, transaction, mac, _COOKIE)
    body += b"".join(bytes([code, len(value)]) + value for code, value in options.items())
    body = (body + bytes([_END])).ljust(300, b"\0")
    udp = struct.pack("!4H", 68, 67, 8 + len(body), 0) + body
    header = struct.pack("!BxH4xBB6x4s", 0x45, 20 + len(udp), 64, socket.IPPROTO_UDP, b"\xff" * 4)
    checksum = struct.pack("!H", -sum(struct.unpack("!10H", header)) % 0xFFFF)
    return _broadcast(mac, vlan, _IPV4, header[:10] + checksum + header[12:] + udp)


def dhcp_reply(frame):
    """What a DHCP server said, or None for another frame."""
    body = frame[42:]
    if frame[12:14] != _IPV4 or frame[34:38] != struct.pack("!2H", 67, 68):
        return None
    options, rest = {}, body[240:]
    while rest and rest[0] != _END:
        end = 2 + rest[1] if rest[0] else 1
        options[rest[0]], rest = rest[2:end], rest[end:]
    return DhcpReply(body[4:8], socket.inet_ntoa(body[16:20]), options)
