"""The one writer of a switch. Each round reads it, writes what has queued, and reads it back.

A switch takes any write, however late. So each is announced in the store first, and after one
whose end was not seen, nothing is written or confirmed until it can no longer land.
"""

import contextlib
import copy
import functools
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from oslo_log import log

from ironic_vif import metrics
from ironic_vif.db import switch_settings, switches
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.db.queries import fleet
from ironic_vif.db.snapshot import Snapshot
from ironic_vif.model import comparison, errors, placement
from ironic_vif.model.records import Json, Switch, SwitchPort
from ironic_vif.model.switches import UPLINKS
from ironic_vif.network import registry
from ironic_vif.network.task import Hints, Services
from ironic_vif.switch import planning, sightings
from ironic_vif.switch.base import Batch, Refused, Unreachable
from ironic_vif.switch.device import Device

LOG = log.getLogger(__name__)

# Of whole nodes, so that a batch ends within the switch's timeout.
PORTS_PER_BATCH = 64
# A write may land for this many times the switch's timeout.
LATE_WRITE_FACTOR = 1.5
IDENTITY_CHARACTERS = 255


class Replaced(Exception):
    """Another conductor has become the switch's writer."""


class WrongDevice(Unreachable):
    """The section leads to a device that is not this switch's."""


class Round:
    """With `check`, or when asked for a reading, it also looks at every other port."""

    def __init__(self, services: Services, device: Device, name: str, *, check: bool) -> None:
        self._services, self._db, self._device = services, services.db, device
        switch = switches.named(self._db, [name]).get(name)
        if switch is None or switch.writer != services.conductor_uuid:
            raise Replaced
        self._switch, self._before = switch, copy.copy(switch)
        self._requests = switches.requests(self._db, name)
        self._ports = {port.port_id: port for port in switches.ports(self._db, name)}
        # After the ports, so that a bind which asked for one is among these.
        self._vifs = switches.vif_states(self._db, name)
        self._strays = self._stored_strays = switches.strays(self._db, name)
        self._readings = [each.id for each in self._requests if each.port_id is None]
        self._check = check or bool(self._requests) or switch.reachable is not True
        self._queued = [port for port in self._ports.values() if port.queued]
        self._in_effect = {name: port.in_effect for name, port in self._ports.items()}

    def run(self) -> bool:
        """False if work is left, as the switch is out or the batch was full."""
        switch = self._switch
        unwritten = [port for port in self._queued if self._was_never_written(port)]
        due = _first_nodes([port for port in self._queued if port not in unwritten])
        if not (self._queued or self._check):
            return True
        try:
            self._read()
            self._write(due)
            if self._check:
                self._write_unasked()
            if self._readings:
                switch.addresses = self._addresses()
        except Unreachable as failure:
            is_out = "is not used" if isinstance(failure, WrongDevice) else "cannot be reached"
            self._note(False, f"Switch {switch.name} {is_out}. {failure}")
            self._store(unwritten, self._readings)
            self._wake(self._queued)
            return False
        self._note(True, None)
        self._store([*due, *unwritten], [each.id for each in self._requests])
        self._wake([*due, *unwritten, *(self._misjudged() if self._check else ())])
        return len(due) + len(unwritten) == len(self._queued)

    def _was_never_written(self, port: SwitchPort) -> bool:
        """An attach that never reached the switch is undone without it."""
        return self._switch.settings.managed and not (port.in_effect or port.staying)

    def _read(self) -> None:
        switch = self._switch
        if (until := switch.write_until) and self._db.now() < until:
            raise Unreachable(
                "The end of a write was not seen, so nothing is sent until "
                f"{datetime.fromtimestamp(until, UTC):%H:%M:%S} UTC, when it can no longer land."
            )
        switch.write_until = None
        states, identity = self._device.call(lambda driver: (driver.read(), driver.identity()))
        self._recognise(identity[:IDENTITY_CHARACTERS])
        switch.reading = {name: state.as_json() for name, state in states.items()}
        if switch.restored and switch.settings.managed:
            self._strays = self._strays | sightings.strays_since(self._before, switch)
        switch.restored = False
        self._strays = sightings.still_stray(switch, self._ports, self._strays)

    def _recognise(self, identity: str) -> None:
        """The first device that is read is the switch's, until the operator confirms another."""
        switch = self._switch
        switch.other_device = None
        if switch.device is None:
            with contextlib.suppress(ConstraintBroken):
                switch_settings.claim_device(self._db, switch.name, identity)
                switch.device = identity
        if identity == switch.device:
            return
        if twin := switch_settings.switch_of_device(self._db, identity):
            raise WrongDevice(f"Its section leads to the device of switch {twin}. Correct that.")
        switch.other_device = identity
        raise WrongDevice(
            f"Its section now leads to another device: {identity}, not {switch.device}. If that "
            f"is its replacement, run `ironic-vif switch enable {switch.name}`."
        )

    def _write(self, due: Sequence[SwitchPort]) -> None:
        for port in due:
            port.refusal = None
        if not self._switch.settings.managed:
            for port in due:
                seen = (comparison.vif_problem(self._switch, port, vif) for vif in port.staying)
                port.in_effect = port.in_effect or None in seen
            return
        ports = {port.port_id: port for port in (*self._requested(), *due)}
        if ports or len(self._readings) < len(self._requests):
            self._put_right(list(ports.values()))

    def _write_unasked(self) -> None:
        switch = self._switch
        if not switch.settings.managed:
            return
        batch = planning.unasked(switch, self._ports, self._free_ports())
        changes = [each for each in batch.ports if not self._device.driver.refusal(each)]
        for start in range(0, len(changes), PORTS_PER_BATCH):
            some = changes[start : start + PORTS_PER_BATCH]
            if self._apply(Batch(some)) and len(some) > 1:
                # One port's fault must not leave the others open.
                for change in some:
                    self._apply(Batch([change]))
        if batch.uplinks:
            self._apply(Batch(uplinks=batch.uplinks))

    @functools.cached_property
    def _nodes(self) -> list[tuple[Snapshot, set[str]]]:
        """Each node that is cabled to the switch, with its ports there."""
        settings = self._switch.settings
        found = fleet.on_switch(self._db, settings)
        return [
            (each, placement.node_ports(settings, each.ports, each.portgroups)) for each in found
        ]

    def _free_ports(self) -> list[SwitchPort]:
        """Those of `switch` nodes that wait on the idle VLAN. Any other may be in use by hand."""
        switch = self._switch
        waiting = {
            name
            for name in (switch.reading or {}).keys() - self._ports.keys()
            if comparison.tightened(switch, SwitchPort(port_id=name))
        }
        driving = registry.that_drive_switches()
        return [
            SwitchPort(port_id=name, neighbours=sorted(own))
            for each, own in (self._nodes if waiting else ())
            if each.node.managed and each.node.network_interface in driving
            for name in sorted(own & waiting)
        ]

    def _requested(self) -> list[SwitchPort]:
        """A port that has no VIFs is made idle."""
        switch, names = self._switch, {each.port_id for each in self._requests if each.port_id}
        return [
            self._ports.get(name) or self._free_port(name, names)
            for name in sorted(names - set(switch.settings.uplinks))
        ]

    def _free_port(self, name: str, others: Collection[str]) -> SwitchPort:
        seen = self._switch.seen(name)
        bond = seen.bond.as_json() if seen and seen.bond and seen.bond.name == name else None
        return SwitchPort(port_id=name, bond=bond, neighbours=sorted(others))

    def _put_right(self, ports: Sequence[SwitchPort]) -> None:
        switch = self._switch
        every = {name: self._to_write(port) for name, port in self._ports.items()}
        due = [every.get(port.port_id, port) for port in ports]
        kept = {each.vlan for each in self._strays}
        kept.update(use["vlan"] for port in self._ports.values() for use in port.staying.values())
        plan = planning.plan(switch, every, due, self._device.driver.refusal, kept)
        for port in ports:
            port.refusal = plan.refusals.get(port.port_id)
        accepted = [port for port in ports if not port.refusal]
        untouched = {p.port_id: switch.seen(p.port_id) for p in accepted if not p.in_effect}
        for port in accepted:
            port.in_effect = True
        if not plan.batch or not (refusal := self._apply(plan.batch)):
            return
        nodes = dict.fromkeys(port.node_uuid for port in accepted)
        for port in accepted:
            port.refusal, name = refusal, port.port_id
            if name in untouched and untouched[name] == switch.seen(name):
                # Its undoing would be refused too, and for ever.
                port.in_effect = False
        # One node's fault must not become the others'.
        for node_uuid in nodes if len(nodes) > 1 else ():
            self._put_right([port for port in accepted if port.node_uuid == node_uuid])

    def _to_write(self, port: SwitchPort) -> SwitchPort:
        """A node asks only for the VIFs that it binds, and a request for all that are sound."""
        vifs, keys = self._vifs, {(port.node_uuid, vif) for vif in port.vifs}
        is_requested = any(each.port_id == port.port_id for each in self._requests)
        asked = (keys & vifs.binding) | (keys - vifs.in_error if is_requested else set())
        return comparison.without_lost_vifs(self._switch, port, {v for _, v in asked - vifs.paused})

    def _apply(self, batch: Batch) -> str | None:
        """Announce the write, send it and read back. Returns the switch's refusal, if any."""
        switch, settings = self._switch, self._switch.settings
        # What a later writer must know to undo this write, if this one is never heard of again.
        added = switch.uplink_vlans = dict(switch.uplink_vlans)
        for uplink in batch.uplinks:
            added[uplink.port_id] = sorted({*added.get(uplink.port_id, ()), *uplink.add})
        batch.deadline = time.monotonic() + settings.timeout
        switch.write_until = self._db.now() + LATE_WRITE_FACTOR * settings.timeout
        self._store()
        touched = [each.port_id for each in batch.ports] + [UPLINKS] * bool(batch.uplinks)
        when_late = functools.partial(self._have_rewritten, touched)
        refusal = None
        try:
            with metrics.SWITCH_WRITE_SECONDS.labels(switch.name).time():
                self._device.call(lambda driver: driver.apply(batch), when_late)
        except Refused as failure:
            refusal = f"Switch {switch.name} refused the change. {failure}"
            LOG.warning("%r", refusal)
        finally:
            if time.monotonic() > batch.deadline:
                when_late()
        switch.write_until = None
        self._read()
        self._forget_removed_uplink_vlans()
        return refusal

    def _forget_removed_uplink_vlans(self) -> None:
        switch = self._switch
        left = {
            name: [vlan for vlan in added if not (seen := switch.seen(name)) or seen.carries(vlan)]
            for name, added in switch.uplink_vlans.items()
        }
        switch.uplink_vlans = {name: added for name, added in left.items() if added}

    def _have_rewritten(self, port_ids: Collection[str]) -> None:
        """A write that ended late may have undone a newer one, which the writer then repeats."""
        with contextlib.suppress(errors.Unavailable):
            switches.request(self._db, [(self._switch.name, each) for each in port_ids])

    def _addresses(self) -> Json | None:
        table = self._device.call(lambda driver: driver.addresses())
        if not table:
            return None
        nodes = {name: each.node.uuid for each, own in self._nodes for name in own}
        nodes |= {name: port.node_uuid for name, port in self._ports.items()}
        return sightings.learnt(self._switch, table, nodes)

    def _note(self, reachable: bool, reason: str | None) -> None:
        switch = self._switch
        if reason != switch.reason:
            LOG.warning("%r", reason or f"Switch {switch.name} answers again.")
        switch.reachable, switch.reason, switch.checked_at = reachable, reason, self._db.now()

    def _store(self, answered: Sequence[SwitchPort] = (), served: Collection[int] = ()) -> None:
        marked = [p for name, p in self._ports.items() if p.in_effect != self._in_effect[name]]
        strays = self._stored_strays, self._strays
        if not switches.store(self._db, self._switch, marked, answered, served, strays):
            raise Replaced
        self._in_effect.update((port.port_id, port.in_effect) for port in marked)
        self._stored_strays = self._strays

    def _misjudged(self) -> list[SwitchPort]:
        """The ports of VIFs whose state the switch belies. A crash can lose the news of that."""
        return [
            port
            for port in self._ports.values()
            for vif_id in port.staying
            if bool(comparison.vif_problem(self._switch, port, vif_id))
            != ((port.node_uuid, vif_id) in self._vifs.in_error)
        ]

    def _wake(self, ports: Collection[SwitchPort]) -> None:
        """Have the VIFs of these ports looked at, and any of which the reading tells news."""
        old, new = self._before, self._switch
        changed = old.reading != new.reading
        hints: dict[str, Hints] = defaultdict(dict)
        for port in self._ports.values():
            if (
                port in ports
                or old.reachable != new.reachable
                or (changed and _drifts(old, port) != _drifts(new, port))
            ):
                hints[port.node_uuid].update(dict.fromkeys(port.vifs))
        if hints:
            self._services.hint(hints)


def _drifts(switch: Switch, port: SwitchPort) -> list[str | None]:
    drifts = [comparison.vif_problem(switch, port, vif_id) for vif_id in port.vifs]
    return [*drifts, comparison.exposure(switch, port)]


def _first_nodes(ports: Sequence[SwitchPort]) -> list[SwitchPort]:
    longest_waiting = sorted(ports, key=lambda port: port.asked)[:PORTS_PER_BATCH]
    nodes = {port.node_uuid for port in longest_waiting}
    return [port for port in ports if port.node_uuid in nodes]
