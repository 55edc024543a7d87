"""Judge a change of a switch's section against the VIFs that are on the switch. All pure."""

from collections.abc import Collection, Container, Iterator
from dataclasses import dataclass, field

from ironic_vif.model.placement import Switches
from ironic_vif.model.records import PortUse, StrayVlan, Switch
from ironic_vif.model.switches import UPLINKS, Settings


@dataclass
class Consequences:
    """What must follow for a new section to be true of its switch."""

    # The ports and uplinks that the writer is to put right.
    ports: set[str] = field(default_factory=set)
    # A VLAN that was the idle or a service one goes to no tenant while ports still have it.
    strays: set[StrayVlan] = field(default_factory=set)
    # The nodes that must move to another service VLAN.
    nodes: set[str] = field(default_factory=set)


def objections(
    old: Switch | None,
    new: Settings | None,
    configured: Switches,
    uses: Collection[PortUse],
    cabled: Container[str],
) -> Iterator[str]:
    """Why the change is not safe. `cabled` are the ports that NICs name."""
    ours = [use for use in uses if use.written_by_us]
    if ours and not (new and new.managed) and not (old and old.reading is None):
        change = "has mode = verify" if new else "is gone, or has a new name"
        yield f"{change}, but {ours[0]} is on it. Put the section back, and detach its VIFs first"
    if new is None or not new.managed:
        return
    for use in uses:
        if not use.written_by_us:
            yield f"is managed, but Neutron has put {use} on it. Detach that first"
        elif not use.is_service and (why := configured.vlan_refusal(new, use.vlan)):
            yield f"does not fit {use}: {why} Undo the change, and detach that VIF first"
    added = set(new.uplinks) - set(old.settings.uplinks if old and old.settings.managed else ())
    for uplink in sorted(added):
        seen = old and old.seen(uplink)
        names = (uplink, seen.bond.name, *seen.bond.members) if seen and seen.bond else (uplink,)
        if any(name in cabled or name in {use.port_id for use in uses} for name in names if name):
            yield (
                f"has the uplink {uplink}, which is a node's port and would get every tenant's "
                "VLAN. Correct the section, or first that node's NIC"
            )
    if ours and old and old.settings.uplinks and not new.uplinks:
        yield f"has lost its uplinks, which {ours[0]} needs. Name the ones that replace them"


def consequences(
    old: Switch, new: Settings, uses: Collection[PortUse], cabled: Container[str]
) -> Consequences:
    if not (old.settings.managed and new.managed):
        return Consequences()
    found = Consequences({UPLINKS} if set(new.uplinks) - set(old.settings.uplinks) else set())
    service_vlans = set(new.service_vlans.values())
    found.nodes = {
        u.node_uuid for u in uses if u.is_service and u.vlan != new.service_vlans.get(u.purpose)
    }
    freed = {old.settings.idle_vlan, *old.settings.service_vlans.values()}
    freed -= {new.idle_vlan, *service_vlans}
    in_use = {use.port_id for use in uses}
    for name in old.reading or ():
        seen = old.seen(name)
        if seen and seen.native and seen.native in freed and name not in old.settings.uplinks:
            found.strays.add(StrayVlan(new.name, name, seen.native))
            if seen.native == old.settings.idle_vlan and (name in cabled or name in in_use):
                found.ports.add(name)
    return found
