"""Neutron's networks and subnets, each remembered for a minute."""

import contextlib
import threading
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal, NamedTuple, Self, TypeVar
from urllib.parse import quote

import cachetools
from oslo_log import log
from oslo_utils import uuidutils

from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.neutron.failures import translated
from ironic_vif.neutron.port import NeutronPort
from ironic_vif.neutron.session import Session

LOG = log.getLogger(__name__)
T = TypeVar("T")

MOST_CACHED = 4096
CACHE_SECONDS = 60
OVERLAYS = {"vxlan", "geneve"}
HIDDEN = (
    "Neutron hides the physical networks of network {} from this service, as the [neutron] user "
    "lacks the admin role."
)


class Segment(NamedTuple):
    physical_network: str | None
    # None unless it is a VLAN.
    vlan: int | None

    @classmethod
    def parse(cls, segment: Json, prefix: str = "") -> Self:
        number = segment.get(f"{prefix}segmentation_id")
        is_vlan = segment[f"{prefix}network_type"] == "vlan" and number
        return cls(segment.get(f"{prefix}physical_network"), int(number or 0) if is_vlan else None)


@dataclass(frozen=True)
class Network:
    name: str
    # None if Neutron hides them.
    segments: list[Segment] | None
    is_overlay: bool = False


@dataclass(frozen=True)
class Subnet:
    segment_id: str | None
    is_dhcpv6_stateful: bool


class Dhcp(Enum):
    """What a network's DHCP agent does for a new port that has a device_owner."""

    # Or none that this service may see. OVN's own DHCP needs no agent.
    NO_AGENT = auto()
    # It serves the port, but the port may be ACTIVE sooner.
    UNTRACKED = auto()
    # A provisioning block keeps the port DOWN until the agent knows it.
    HOLDS_PORTS = auto()


class Networks:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._cache = cachetools.TTLCache[Hashable, Any](MOST_CACHED, CACHE_SECONDS)
        self._lock = threading.Lock()

    def network(self, network_id: str, *, fresh: bool = False) -> Network:
        return self._cached(("network", network_id), lambda: self._read_network(network_id), fresh)

    def vlan(self, port: NeutronPort, physical_network: str | None) -> int | None:
        """The port's VLAN on a NIC's physical network, where only one can be meant."""
        network = self.network(port.network_id)
        vlans = _vlans(network.segments or (), physical_network)
        if not vlans and network.is_overlay and port.bound:
            vlans = _vlans(self._dynamic_segments(port.network_id), physical_network)
        return vlans.pop() if len(vlans) == 1 else None

    def subnet(self, subnet_id: str) -> Subnet:
        return self._cached(("subnet", subnet_id), lambda: self._read_subnet(subnet_id))

    def dhcp(self, network_id: str) -> Dhcp:
        if not self._has_agent("neutron-dhcp-agent"):
            return Dhcp.NO_AGENT
        return self._cached(("dhcp", network_id), lambda: self._read_dhcp(network_id))

    def id_of(self, name_or_id: str) -> str:
        if uuidutils.is_uuid_like(name_or_id):
            return name_or_id
        return self._cached(("name", name_or_id), lambda: self._find(name_or_id))

    def physical_networks(self, port: NeutronPort, cabled: set[str | None]) -> set[str] | None:
        """Where the port can be bound. An empty set means anywhere, and None that it is hidden.

        A cached answer is used only if it has the one network that every NIC is `cabled` to. Even
        if it is out of date, it then cannot refuse an attach or favour a wrong NIC.
        """
        key = ("physical networks", port.network_id, *port.subnet_ids)
        with self._lock:
            recent = self._cache.get(key, set())
        serves = len(cabled) == 1 and (recent is None or cabled <= recent)
        return self._cached(key, lambda: self._read_physical_networks(port), fresh=not serves)

    def as_json(
        self, kind: Literal["networks", "subnets"], ids: Collection[str]
    ) -> dict[str, Json]:
        """As they are now, by id."""
        return {each["id"]: each for each in self._session.find(kind, {"id": sorted(ids)})}

    def named(self, name: str) -> list[str]:
        return [each["id"] for each in self._session.find("networks", {"name": name}, ["id"])]

    def has_subnet(self, network_id: str) -> bool:
        return bool(self._session.find("subnets", {"network_id": network_id}, ["id"]))

    def forget(self) -> None:
        with self._lock:
            self._cache.clear()

    def _cached(self, key: Hashable, read: Callable[[], T], fresh: bool = False) -> T:
        with self._lock:
            fact: T = self._cache.get(key, ...)
        if fresh or fact is ...:
            with translated():
                fact = read()
            with self._lock:
                self._cache[key] = fact
        return fact

    def _read(self, kind: str, ident: str) -> Json:
        return dict(self._session.call("GET", f"/{kind}s/{quote(ident, safe='')}")[kind])

    def _read_network(self, network_id: str) -> Network:
        network = self._read("network", network_id)
        # A network with one segment has that segment's fields itself.
        found = network.get("segments") or [network]
        kinds = {each.get("provider:network_type") for each in found}
        if None in kinds:
            LOG.warning(HIDDEN.format(network_id))
            return Network(network["name"], None)
        segments = [Segment.parse(each, "provider:") for each in found]
        return Network(network["name"], segments, is_overlay=bool(kinds & OVERLAYS))

    def _dynamic_segments(self, network_id: str) -> list[Segment]:
        """An overlay gets a VLAN at the first bind on a physical network, until the last unbind.

        So it is never cached. The network does not show it; only the optional segments API does.
        """
        found = self._session.find_optional("segments", {"network_id": network_id})
        with translated():
            return list(map(Segment.parse, found))

    def _read_subnet(self, subnet_id: str) -> Subnet:
        subnet = self._read("subnet", subnet_id)
        stateful = subnet.get("ipv6_address_mode") == "dhcpv6-stateful"
        return Subnet(subnet.get("segment_id"), stateful)

    def _has_agent(self, binary: str) -> bool:
        find = self._session.find_optional
        return self._cached(("agent", binary), lambda: bool(find("agents", {"binary": binary})))

    def _read_dhcp(self, network_id: str) -> Dhcp:
        agents = []
        with contextlib.suppress(errors.NeutronRefused):
            agents = self._session.call("GET", f"/networks/{network_id}/dhcp-agents")["agents"]
        subnets = self._session.find("subnets", {"network_id": network_id}) if agents else []
        if not any(each["enable_dhcp"] for each in subnets):
            return Dhcp.NO_AGENT
        # A port on a subnet without DHCP gets no provisioning block; any segment's agent lifts one.
        if any(each.get("segment_id") or not each["enable_dhcp"] for each in subnets):
            return Dhcp.UNTRACKED
        # OVN's driver lifts the block at each update.
        return Dhcp.UNTRACKED if self._has_agent("ovn-controller") else Dhcp.HOLDS_PORTS

    def _read_physical_networks(self, port: NeutronPort) -> set[str] | None:
        segments = self.network(port.network_id, fresh=True).segments
        if segments is None:
            return None
        # On a routed network, a fixed IP pins the port to one segment.
        for subnet_id in port.subnet_ids if len(segments) > 1 else ():
            segment_id = self._read_subnet(subnet_id).segment_id
            if segment_id and (name := self._read("segment", segment_id)["physical_network"]):
                return {name}
        return {each.physical_network for each in segments if each.physical_network}

    def _find(self, name: str) -> str:
        found = self.named(name)
        if len(found) != 1:
            raise errors.Invalid(f"Neutron has {len(found)} networks named {name!r}, not one.")
        return found[0]


def _vlans(segments: Iterable[Segment], physical_network: str | None) -> set[int]:
    near = (each for each in segments if physical_network in (None, each.physical_network))
    return {each.vlan for each in near if each.vlan}
