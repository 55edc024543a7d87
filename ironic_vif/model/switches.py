"""A switch's settings, and the state of one of its ports."""

import re
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Self

from ironic_vif.model import vlans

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
class SwitchBond:
    """A bond on one switch. A wanted one has no name if any will do."""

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
    """The VLANs of a switch port, and the bond that it is in."""

    # The VLAN of untagged frames; None if there is none.
    native: int | None
    tagged: frozenset[int] = frozenset()
    bond: SwitchBond | None = None
    # Whether tagged VLANs can be added as it is. Of a reading only.
    is_trunk: bool = False

    def __post_init__(self) -> None:
        if self.native in self.tagged:
            object.__setattr__(self, "tagged", self.tagged - {self.native})

    def carries(self, vlan: int) -> bool:
        return vlan == self.native or vlan in self.tagged

    def describe(self) -> str:
        untagged = f"VLAN {self.native} untagged" if self.native else "no untagged VLAN"
        return f"{untagged} and {vlans.text(self.tagged)} tagged" if self.tagged else untagged

    def as_json(self) -> dict[str, Any]:
        return {
            "native": self.native,
            "tagged": vlans.text(self.tagged),
            "bond": self.bond and self.bond.as_json(),
            "is_trunk": self.is_trunk,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        bond = SwitchBond.from_json(data["bond"])
        return cls(data["native"], vlans.parse(data["tagged"]), bond, data["is_trunk"])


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
    reads_back: bool
    makes_bonds: bool
    abbreviates: bool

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
