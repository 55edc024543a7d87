"""The one writer of a switch. Each round reads it, writes what has queued, and reads it back.

A switch takes any write, however late. So each is announced in the store first, and after one
whose end was not seen, nothing is written or confirmed until it can no longer land.
"""

import contextlib
import copy
import dataclasses
import functools
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from oslo_log import log

from ironic_vif import metrics
from ironic_vif.db import switches
from ironic_vif.model import addresses, comparison, errors, vlans
from ironic_vif.model.records import Json, Switch, SwitchPort
from ironic_vif.network.task import Hints, Services
from ironic_vif.switch import planning
from ironic_vif.switch.base import Batch, Refused, Unreachable
from ironic_vif.switch.device import Device

LOG = log.getLogger(__name__)

# Of whole nodes, so that a batch ends within the switch's timeout.
PORTS_PER_BATCH = 64
# A write may land for this many times the switch's timeout.
LATE_WRITE_FACTOR = 1.5


class Replaced(Exception):
    """Another conductor has become the switch's writer."""


class Round:
    """With `check`, or when asked for a reading, it also reads the switch's MAC addresses."""

    def __init__(self, services: Services, device: Device, name: str, *, check: bool) -> None:
        self._services, self._db, self._device = services, services.db, device
        switch = switches.named(self._db, [name]).get(name)
        if switch is None or switch.writer != services.conductor_uuid:
            raise Replaced
        self._switch, self._before = switch, copy.copy(switch)
        self._requests = switches.requests(self._db, name)
        self._ports = {port.port_id: port for port in switches.ports(self._db, name)}
        self._readings = [each.id for each in self._requests if each.port_id is None]
        self._check = check or bool(self._readings)
        self._queued = [port for port in self._ports.values() if port.queued]
        self._unused = {name for name, port in self._ports.items() if not port.in_effect}

    def run(self) -> bool:
        """False if work is left, as the switch is out or the batch was full."""
        switch = self._switch
        unwritten = [port for port in self._queued if self._was_never_written(port)]
        due = _first_nodes([port for port in self._queued if port not in unwritten])
        if not (self._queued or self._requests or self._check or switch.reachable is not True):
            return True
        try:
            self._read()
            self._write(due)
            if self._check and switch.settings.reads_back:
                switch.addresses = self._addresses()
        except Unreachable as failure:
            self._note(False, f"Switch {switch.name} cannot be reached. {failure}")
            self._store((), unwritten, self._readings)
            self._wake(self._queued)
            return False
        self._note(True, None)
        self._store(due, [*due, *unwritten], [each.id for each in self._requests])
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
        states = self._device.call(lambda driver: driver.read())
        if switch.settings.reads_back:
            switch.reading = {name: state.as_json() for name, state in states.items()}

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

    def _requested(self) -> list[SwitchPort]:
        """A port that has no VIFs is parked."""
        names = {each.port_id for each in self._requests if each.port_id}
        return [
            self._ports.get(name) or self._free_port(name, names)
            for name in sorted(names - set(self._switch.settings.uplinks))
        ]

    def _free_port(self, name: str, others: Collection[str]) -> SwitchPort:
        seen = self._switch.seen(name)
        bond = seen.bond.as_json() if seen and seen.bond and seen.bond.name == name else None
        return SwitchPort(port_id=name, bond=bond, neighbours=sorted(others))

    def _put_right(self, ports: Sequence[SwitchPort]) -> None:
        switch = self._switch
        plan = planning.plan(switch, self._ports, ports, self._device.driver.refusal)
        for port in ports:
            port.refusal = plan.refusals.get(port.port_id)
        accepted = [port for port in ports if not port.refusal]
        untouched = {p.port_id: switch.seen(p.port_id) for p in accepted if not p.in_effect}
        for port in accepted:
            port.in_effect = True
        if not plan.batch or not (refusal := self._apply(plan.batch, accepted)):
            return
        nodes = dict.fromkeys(port.node_uuid for port in accepted)
        for port in accepted:
            port.refusal, name = refusal, port.port_id
            if not switch.settings.reads_back:
                if name in self._unused and len(nodes) == 1:
                    self._take_back(port)
            elif name in untouched and untouched[name] == switch.seen(name):
                # Its undoing would be refused too, and for ever.
                port.in_effect = False
        # One node's fault must not become the others'.
        for node_uuid in nodes if len(nodes) > 1 else ():
            self._put_right([port for port in accepted if port.node_uuid == node_uuid])

    def _take_back(self, port: SwitchPort) -> None:
        """Park a port whose first write was refused, as any part of that may have landed unseen.

        If the switch refuses this too, it is taken to have no such port.
        """
        parked = [dataclasses.replace(port, vifs={})]
        plan = planning.plan(self._switch, self._ports, parked, self._device.driver.refusal)
        if plan.batch:
            self._apply(plan.batch, parked)
        port.in_effect, port.written = False, []

    def _apply(self, batch: Batch, ports: Sequence[SwitchPort]) -> str | None:
        """Announce the write, send it and read back. Returns the switch's refusal, if any."""
        switch, settings = self._switch, self._switch.settings
        self._note_intent(batch, ports)
        batch.deadline = time.monotonic() + settings.timeout
        switch.write_until = self._db.now() + LATE_WRITE_FACTOR * settings.timeout
        self._store(ports)
        touched = [each.port_id for each in batch.ports] + [each.port_id for each in batch.uplinks]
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
        for port in ports if not refusal else ():
            port.written = port.written[-1:]
        self._read()
        self._forget_removed_uplink_vlans()
        return refusal

    def _note_intent(self, batch: Batch, ports: Sequence[SwitchPort]) -> None:
        """What a later writer must know to undo this write, if this one is never heard of again."""
        switch = self._switch
        if switch.settings.reads_back:
            added = dict(switch.uplink_vlans)
            for uplink in batch.uplinks:
                added[uplink.port_id] = sorted({*added.get(uplink.port_id, ()), *uplink.add})
            switch.uplink_vlans = added
            return
        changes = {each.port_id: each for each in batch.ports}
        for port in ports:
            change = changes[port.port_id]
            others = [each for each in change.before if each != change.wanted]
            port.written = [each.as_json() for each in (*others, change.wanted)]

    def _forget_removed_uplink_vlans(self) -> None:
        switch = self._switch
        switch.uplink_vlans = {
            name: [vlan for vlan in added if seen.carries(vlan)]
            for name, added in switch.uplink_vlans.items()
            if (seen := switch.seen(name))
        }

    def _have_rewritten(self, port_ids: Collection[str]) -> None:
        """A write that ended late may have undone a newer one, which the writer then repeats."""
        with contextlib.suppress(errors.Unavailable):
            switches.request(self._db, [(self._switch.name, each) for each in port_ids])

    def _addresses(self) -> Json | None:
        switch, found = self._switch, defaultdict(list)
        learnt = self._device.call(lambda driver: driver.addresses())
        for address, port_id in learnt or ():
            seen = switch.seen(port_id)
            # A port that carries every VLAN leads to another switch, as an uplink does.
            if seen and len(seen.tagged) < len(vlans.ALL) - 1:
                names = {port_id, seen.bond and seen.bond.name}
                if names.isdisjoint(switch.settings.uplinks):
                    found[addresses.parse_mac(address) or address].append(port_id)
        return None if learnt is None else {mac: sorted(set(on)) for mac, on in found.items()}

    def _note(self, reachable: bool, reason: str | None) -> None:
        switch = self._switch
        if reason != switch.reason:
            LOG.warning("%r", reason or f"Switch {switch.name} answers again.")
        switch.reachable, switch.reason, switch.checked_at = reachable, reason, self._db.now()

    def _store(
        self,
        marked: Sequence[SwitchPort],
        answered: Sequence[SwitchPort] = (),
        served: Collection[int] = (),
    ) -> None:
        if not switches.store(self._db, self._switch, marked, answered, served):
            raise Replaced

    def _misjudged(self) -> list[SwitchPort]:
        """The ports of VIFs whose state the switch belies. A crash can lose the news of that."""
        switch = self._switch
        in_error = switches.vifs_in_error(self._db, switch.name)
        return [
            port
            for port in self._ports.values()
            for vif_id in port.staying
            if bool(comparison.trouble(switch, port, vif_id)) != (vif_id in in_error)
        ]

    def _wake(self, ports: Collection[SwitchPort]) -> None:
        """Have the VIFs of these ports looked at, and any of which the reading tells news."""
        old, new = self._before, self._switch
        changed = (old.reading, old.addresses) != (new.reading, new.addresses)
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
    return [comparison.drift(switch, port, vif_id) for vif_id in port.vifs]


def _first_nodes(ports: Sequence[SwitchPort]) -> list[SwitchPort]:
    longest_waiting = sorted(ports, key=lambda port: port.asked)[:PORTS_PER_BATCH]
    nodes = {port.node_uuid for port in longest_waiting}
    return [port for port in ports if port.node_uuid in nodes]
