"""At a conductor's start, compare the configured switches with the stored ones."""

from collections.abc import Collection

from ironic_vif.conf.switch import PREFIX
from ironic_vif.db import switch_settings, switches
from ironic_vif.db.engine import Database
from ironic_vif.db.queries import fleet
from ironic_vif.model import placement
from ironic_vif.model.records import PortUse, Switch
from ironic_vif.model.switches import Settings
from ironic_vif.network import registry as interfaces
from ironic_vif.switch import registry, sections


def changes(db: Database, *, others_run: bool) -> list[switch_settings.Change]:
    """What must be stored. Raises ValueError for a change that cannot be made safely."""
    configured = registry.configured()
    new, old = configured.by_name, {each.name: each for each in switches.every(db)}
    names = sorted({*new, *old, *switch_settings.names_in_use(db)})
    if all(name in old and old[name].settings == new.get(name) for name in names):
        return []
    driving = interfaces.that_drive_switches()
    found, with_strays = [], {each.switch for each in switches.strays(db) if each.port_id}
    for name in names:
        before, after = old.get(name), new.get(name)
        uses = switch_settings.uses(db, name, driving)
        is_same = before is not None and before.settings == after
        cabled = _cabled(db, after) if after and after.managed and not is_same else set()
        for why in sections.objections(before, after, configured, uses, cabled):
            raise ValueError(f"[{PREFIX}{name}] {why}.")
        if name in with_strays and not (after and after.managed):
            raise ValueError(
                f"[{PREFIX}{name}] is gone or no longer managed, but the switch has stray VLANs. "
                "Put the section back, and settle what `ironic-vif audit` lists."
            )
        if others_run and before and after and _reserved(before.settings) != _reserved(after):
            raise ValueError(
                f"[{PREFIX}{name}] has another idle or service VLAN than a running conductor. "
                "To change one, stop every conductor first."
            )
        if not is_same:
            found.append(_change(name, before, after, uses, cabled))
    return found


def _change(
    name: str,
    old: Switch | None,
    new: Settings | None,
    uses: list[PortUse],
    cabled: Collection[str],
) -> switch_settings.Change:
    if not (old and new):
        keep = any(use.written_by_us for use in uses)
        return switch_settings.Change(name, new, is_new=old is None, keep=keep)
    follow = sections.consequences(old, new, uses, cabled)
    return switch_settings.Change(name, new, follow.ports, follow.strays, follow.nodes)


def _cabled(db: Database, switch: Settings) -> set[str]:
    nodes = fleet.on_switch(db, switch)
    return {name for n in nodes for name in placement.node_ports(switch, n.ports, n.portgroups)}


def _reserved(settings: Settings) -> object:
    return (settings.idle_vlan, settings.service_vlans) if settings.managed else None
