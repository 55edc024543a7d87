"""A node's side of the switch writers: say which VIFs are on which ports, and hear the answer.

A question is stored with the node. The writer answers on the port's record, and wakes its VIFs.
"""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ironic_vif.conf import CONF
from ironic_vif.db import switches
from ironic_vif.model import comparison, errors
from ironic_vif.model.placement import Place
from ironic_vif.model.readiness import ISOLATED, SWITCH, condition
from ironic_vif.model.records import Attachment, Json, Switch, SwitchPort
from ironic_vif.network.results import Failed, Result, Retry, Waiting
from ironic_vif.switch import registry

if TYPE_CHECKING:
    from ironic_vif.network.task import Task

# A switch that was out when a port was queued gets this long to show that it is back.
RETURN_SECONDS = 5
_MICROSECONDS = 1_000_000


def of_vif(task: "Task", attachment: Attachment) -> list[SwitchPort]:
    return [port for port in task.snapshot.switch_ports if attachment.vif_id in port.vifs]


def rival(task: "Task", places: Sequence[Place]) -> tuple[errors.Error, bool] | None:
    """If another node has one of these ports: the error, and whether that node may leave it."""
    own = {(port.switch, port.port_id) for port in task.snapshot.switch_ports}
    for place in places:
        key = place.switch.name, place.port_id
        other = None if key in own else task.elsewhere.switch_port(*key)
        if other and other.node_uuid != task.node.uuid:
            # It may become a reason that this node's project reads, so it names no node.
            error = errors.SwitchPortInUse(f"{place} is in use by another node.")
            return error, not other.staying or other.node_uuid in task.imported_with
    return None


def is_missing(task: "Task", place: Place) -> bool:
    """Whether the switch's last reading lacks this port."""
    switch = task.elsewhere.switch(place.switch.name)
    return bool(switch and switch.reading is not None and not switch.seen(place.port_id))


def put_on(
    task: "Task", attachment: Attachment, places: Sequence[Place], vlan: int | None
) -> Result | None:
    """Ask for the VIF to be on these ports, once for each bind. None unless one is taken."""
    if found := rival(task, places):
        error, is_leaving = found
        return Waiting(1, "get its switch port", str(error)) if is_leaving else Failed(error)
    own = registry.configured().ports_of(port.local_link_connection for port in task.ports)
    use = {"vlan": vlan, "tagged": bool(attachment.tag), "leaving": False}
    for place in places:
        port = _claim(task, place)
        vifs = {**port.vifs, attachment.vif_id or "": use}
        bond = place.bond.as_json() if place.bond else None
        near = {each.port_id for each in own if each.switch.name == port.switch} - {port.port_id}
        if (vifs, bond) != (port.vifs, port.bond) or _is_outdated(port, attachment):
            port.vifs, port.bond, port.neighbours = vifs, bond, sorted(near)
            ask(task, attachment, port)
    return None


def take_off(task: "Task", attachment: Attachment) -> None:
    """Ask for the VIF to be off the ports that it was put on."""
    for port in of_vif(task, attachment):
        use = port.vifs[vif_id := attachment.vif_id or ""]
        if not use["leaving"] or _is_outdated(port, attachment):
            port.vifs = {**port.vifs, vif_id: {**use, "leaving": True}}
            ask(task, attachment, port)


def release(task: "Task", vif_id: str | None) -> None:
    """The VIF is off the wire, so its ports no longer name it."""
    ports = task.snapshot.switch_ports if registry.configured().by_name else []
    for port in [each for each in ports if vif_id in each.vifs]:
        port.vifs = {each: use for each, use in port.vifs.items() if each != vif_id}
        if not port.vifs:
            task.snapshot.switch_ports.remove(port)


def _claim(task: "Task", place: Place) -> SwitchPort:
    ports = task.snapshot.switch_ports
    for port in ports:
        if (port.switch, port.port_id) == (place.switch.name, place.port_id):
            return port
    ports.append(
        SwitchPort(node_uuid=task.node.uuid, switch=place.switch.name, port_id=place.port_id)
    )
    return ports[-1]


def _is_outdated(port: SwitchPort, attachment: Attachment) -> bool:
    """An answer from before this work began says nothing of the switch as it is now."""
    return port.asked < int((attachment.started_at or 0) * _MICROSECONDS)


def ask(task: "Task", attachment: Attachment, port: SwitchPort) -> None:
    now = max(task.now(), attachment.started_at or 0)
    port.asked = port.queued = max(port.asked + 1, int(now * _MICROSECONDS))
    task.when_stored.append(functools.partial(task.services.wake_writers, [port.switch]))


class Answer:
    """What the writers have said of one VIF's ports."""

    def __init__(self, task: "Task", attachment: Attachment) -> None:
        self._task, self._attachment = task, attachment
        self.ports = of_vif(task, attachment)
        # Read after the ports, so that each reading is at least as new as their answers.
        self._switches = switches.named(task.db, {port.switch for port in self.ports})

    def answered(self) -> list[tuple[Switch, SwitchPort]]:
        known = self._switches
        return [(known[p.switch], p) for p in self.ports if p.switch in known and not p.queued]

    @property
    def lacks_a_port(self) -> bool:
        return any(not s.seen(p.port_id) for s, p in self.answered())

    @property
    def is_current(self) -> bool:
        """Every port is answered, by a switch that can still be reached."""
        return sum(switch.reachable is not False for switch, _ in self.answered()) == len(
            self.ports
        )

    def awaited(self) -> Waiting | Retry | None:
        """None once every port is answered."""
        now = self._task.now()
        queued = [port for port in self.ports if port.queued]
        for port in queued:
            switch, asked = self._switches.get(port.switch), port.asked / _MICROSECONDS
            if switch is None:
                text = f"Switch {port.switch} has no [switch:NAME] section any more."
                return Retry(errors.SwitchUnavailable(text))
            tried = (switch.checked_at or 0) >= asked or now > asked + RETURN_SECONDS
            if switch.reachable is False and tried:
                return Retry(errors.SwitchUnavailable(switch.reason))
        if not queued:
            return None
        reason = f"Switch {queued[0].switch} has not confirmed port {queued[0].port_id} yet."
        seconds = min(CONF.conductor.poll_interval, RETURN_SECONDS)
        return Waiting(seconds, "get its switch's answer", reason)

    def problem(self) -> str | None:
        """Why the answered ports are not as was asked."""
        vif_id = self._attachment.vif_id or ""
        for switch, port in self.answered():
            if switch.settings.managed and port.vifs[vif_id]["leaving"] and not port.in_effect:
                continue
            found = comparison.vif_problem(switch, port, vif_id)
            if not self._attachment.settled and switch.seen(port.port_id):
                if vif_id in port.staying:
                    found = found or comparison.exposure(switch, port)
                found = found and (port.refusal or found)
            if found:
                return found
        return None

    def ask_again(self) -> None:
        """Only when a retry is due, or each answer would bring the next question at once."""
        if self._task.now() >= (self._attachment.next_try_at or 0):
            for port in self.ports:
                ask(self._task, self._attachment, port)

    def condition(self) -> Json:
        if problem := self.problem():
            return condition(SWITCH, False, problem)
        for switch in self._switches.values():
            if switch.reachable is False:
                return condition(SWITCH, None, switch.reason)
        if waiting := self.awaited():
            reason = waiting.reason if isinstance(waiting, Waiting) else str(waiting.error)
            return condition(SWITCH, None if self._attachment.settled else False, reason)
        return condition(SWITCH, True)

    def isolation(self) -> Json:
        """Whether the VIF's server is kept from those with which it shares no tenant network."""
        for switch, port in self.answered():
            if exposure := comparison.exposure(switch, port):
                return condition(ISOLATED, False, exposure)
            seen = switch.seen(port.port_id)
            if self._attachment.temporary and seen and not seen.isolated:
                reason = (
                    f"Switch {switch.name} does not isolate the port, so the servers on its "
                    f"{self._attachment.purpose} network reach each other."
                )
                return condition(ISOLATED, False, reason)
        if self.is_current and not self.problem():
            return condition(ISOLATED, True)
        return condition(ISOLATED, None, "The switch does not confirm the VIF's ports.")
