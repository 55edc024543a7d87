"""A switch's settings, and the state of one of its ports."""

import re
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Self

from ironic_vif.model import vlans

# As a reading's `native`: untagged frames pass, but on no VLAN that a VIF could have.
NO_VLAN = 0
# In a request to a switch's writer, this stands for all of its uplinks.
UPLINKS = ""

_ABBREVIATED = re.compile(r"([A-Za-z][A-Za-z-]+) ?(\d[\d/.]*)")
# Where an abbreviation fits two of these, it means the first.
_PORT_TYPES = (
    *("Ethernet", "FastEthernet", "GigabitEthernet", "TwoGigabitEthernet", "FiveGigabitEthernet"),
    *("TenGigabitEthernet", "TwentyFiveGigE", "FortyGigabitEthernet", "FiftyGigE", "HundredGigE"),
    *("FourHundredGigE", "Port-channel"),
)


class Mode(StrEnum):
    MANAGE = "manage"
    VERIFY = "verify"


class Aggregation(StrEnum):
    """What a server's bond asks of the switch."""

    LACP = "lacp"
    STATIC = "static"
    NONE = "none"


@dataclass(frozen=True)
class Lag:
    """A link aggregation group: a bond on one switch. A wanted one may have no name yet."""

    name: str | None
    # Sorted. Empty in a reading that does not tell them.
    members: tuple[str, ...]
    aggregation: str = Aggregation.LACP

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self), "members": list(self.members)}

    @classmethod
    def from_json(cls, data: dict[str, Any] | None) -> Self | None:
        return cls(data["name"], tuple(data["members"]), data["aggregation"]) if data else None


@dataclass(frozen=True)
class PortState:
    """The VLANs of a switch port, and the bond that it is in.

    With no VLAN at all the port is closed: its link is up, but it forwards nothing.
    """

    # The VLAN of untagged frames; None if they are dropped.
    native: int | None
    tagged: frozenset[int] = frozenset()
    bond: Lag | None = None
    # Whether tagged VLANs can be added as it is. Of a reading only.
    is_trunk: bool = False
    # It exchanges no frame with another isolated port of its switch.
    isolated: bool = False

    def __post_init__(self) -> None:
        if self.native in self.tagged:
            object.__setattr__(self, "tagged", self.tagged - {self.native})

    @property
    def vlans(self) -> frozenset[int]:
        return self.tagged | {self.native} if self.native else self.tagged

    @property
    def closed(self) -> bool:
        return self.native is None and not self.tagged

    def carries(self, vlan: int) -> bool:
        return vlan == self.native or vlan in self.tagged

    def forwards_like(self, other: Self) -> bool:
        same_vlans = (self.native, self.tagged) == (other.native, other.tagged)
        return same_vlans and (self.closed or self.isolated == other.isolated)

    def describe(self) -> str:
        untagged = f"VLAN {self.native} untagged" if self.native else "no untagged VLAN"
        if self.native == NO_VLAN:
            untagged = "untagged frames on an unknown VLAN"
        return f"{untagged} and {vlans.text(self.tagged)} tagged" if self.tagged else untagged

    def as_json(self) -> dict[str, Any]:
        return {
            "native": self.native,
            "tagged": vlans.text(self.tagged),
            "bond": self.bond and self.bond.as_json(),
            "is_trunk": self.is_trunk,
            **({"isolated": True} if self.isolated else {}),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        tagged, bond = vlans.parse(data["tagged"]), Lag.from_json(data["bond"])
        return cls(data["native"], tagged, bond, data["is_trunk"], "isolated" in data)


@dataclass(frozen=True)
class Settings:
    """A [switch:NAME] section and what its driver can do. It holds no credential."""

    name: str
    driver: str
    mode: str
    mac_address: str | None
    idle_vlan: int | None
    allowed_vlans: str
    uplinks: list[str]
    timeout: float
    makes_bonds: bool
    abbreviates: bool
    closes_ports: bool = False
    isolates: bool = False
    # By target, from [switch].
    service_vlans: dict[str, int] = field(default_factory=dict)

    @property
    def idle(self) -> PortState:
        """The state of a port with no VIF."""
        return PortState(None if self.managed and self.closes_ports else self.idle_vlan)

    @property
    def managed(self) -> bool:
        return self.mode == Mode.MANAGE

    def port_name(self, port_id: str) -> str:
        """The one spelling by which a port is known."""
        return whole_name(port_id) if self.abbreviates else port_id


def whole_name(port_id: str) -> str:
    """Cisco's "Gi1/0/1" is "GigabitEthernet1/0/1"."""
    if match := _ABBREVIATED.fullmatch(port_id):
        for kind in _PORT_TYPES:
            if kind.lower().startswith(match[1][:3].lower()):
                return kind + match[2]
    return port_id
