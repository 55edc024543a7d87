"""No Neutron and no controller: put each VIF's VLAN on its switch ports, and read them back."""

from collections.abc import Collection
from datetime import timedelta

from ironic_vif import metrics
from ironic_vif.db import switches
from ironic_vif.model import errors, readiness, selection, vif_keys, wiring
from ironic_vif.model.placement import Place
from ironic_vif.model.records import Attachment, Json, Nic, Port, Portgroup, utcnow
from ironic_vif.model.states import Goal, VifState
from ironic_vif.network import switch_ports
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.results import Done, Drifted, Failed, Result, Retry, Seen, Waiting
from ironic_vif.network.switch_ports import Answer
from ironic_vif.network.task import Task
from ironic_vif.switch import registry, sightings

_NOT_NEUTRONS = "This VIF is not a Neutron port."
_UNCOMPARED_SECONDS = 0.5
# A new link has its switch read, which gets this long to show a port that is new too.
_NEW_CABLE = timedelta(seconds=3)


class SwitchInterface(RecordingInterface):
    drives_switches = True
    needs_worker = False
    needs_link = True
    takes_tags = True

    def physical_networks(self, task: Task, vif: Json) -> Collection[str]:
        vif_keys.check_all(vif)
        return vif_keys.physical_networks(vif)

    def check_nic(self, task: Task, nic: Nic, vif: Json) -> None:
        places = _places(task, nic, wiring.wanted(nic, task.ports, Goal.WIRED).links)
        _check_vlan(places, vif["vlan"])
        present = task.attachment(vif["id"])
        if not present or present.leaving:
            unread = _check_strays(task, places, vif["vlan"])
            for name, switch in switches.named(task.db, unread).items() if unread else ():
                if switch.reachable is False:
                    raise errors.SwitchUnavailable(sightings.uncompared(name))
        rival = switch_ports.rival(task, places)
        if rival and not rival[1]:
            raise rival[0]

    def check_arrival(self, task: Task, attachment: Attachment) -> None:
        nic = task.nic(attachment)
        for place in _places(task, nic, task.wanted_wiring(attachment, Goal.WIRED).links):
            if switch_ports.is_missing(task, place):
                text = f"Switch {place.switch.name} had no port {place.port_id!r} when last read."
                cabled = max(
                    p.updated_at or p.created_at for p in selection.members(nic, task.ports)
                )
                if utcnow() < cabled + _NEW_CABLE:
                    raise errors.NodeBusy(text)
                raise errors.NoUsableNic(f"{text} Correct the NIC's link.")

    def on_the_wire(self, vif: Json) -> Json:
        return {"vlan": vif.get("vlan"), "tagged": vif.get("tagged") is True}

    def vif_changed(self, task: Task, attachment: Attachment) -> None:
        vif = attachment.vif
        attachment.details = {"vlan": vif.get("vlan"), "fixed_ips": vif_keys.fixed_ips(vif)}

    def port_changed(self, task: Task, port: Port) -> None:
        """A port that waits on the idle VLAN is closed as soon as a NIC names it."""
        super().port_changed(task, port)
        place = registry.configured().port_of(port.local_link_connection)
        is_new = task.snapshot.changed_fields(port) & {"local_link_connection", "node_uuid"}
        if place and is_new and place.switch.idle.closed:
            task.snapshot.switches_to_check.add(place.switch.name)

    def service_vifs(self, task: Task, purpose: str) -> dict[str, Json]:
        vlan = registry.service_vlans().get(purpose)
        if vlan is None:
            raise errors.Invalid(f"No {purpose} VLAN is known. Set [switch] {purpose}_vlan.")
        vifs = super().service_vifs(task, purpose)
        for port in task.ports:
            if port.uuid in vifs:
                _places(task, port, [port.local_link_connection])
        return {uuid: {**vif, "vlan": vlan} for uuid, vif in vifs.items()}

    def advance(self, task: Task, attachment: Attachment) -> Result | None:
        attachment.vif_id = attachment.vif_id or attachment.uuid
        if attachment.settled:
            return _check(task, attachment) if attachment.goal == Goal.WIRED else None
        self.vif_changed(task, attachment)
        return (_bind if attachment.goal == Goal.WIRED else _unbind)(task, attachment)

    def observe(self, task: Task, attachment: Attachment) -> Result | None:
        """Only a VIF that was wired from here is known to have a VLAN to look for."""
        answer = Answer(task, attachment)
        if attachment.goal != Goal.WIRED or not answer.ports:
            return Seen(VifState.ATTACHED, False)
        problem = answer.problem()
        return Seen(VifState.ERROR if problem else VifState.ACTIVE, True, problem)


def _places(task: Task, nic: Nic, links: list[Json]) -> list[Place]:
    uuid = nic.portgroup_uuid if isinstance(nic, Port) else nic.uuid
    # A bond that the traits are about to form is not among the node's yet.
    groups = [nic] if isinstance(nic, Portgroup) else task.portgroups
    group = next((each for each in groups if each.uuid == uuid), None)
    return registry.configured().to_manage(links, group, whole=group is nic)


def _check_vlan(places: list[Place], vlan: int) -> None:
    for place in places:
        if refusal := registry.configured().vlan_refusal(place.switch, vlan):
            raise errors.Invalid(refusal)


def _check_strays(task: Task, places: list[Place], vlan: int) -> list[str]:
    """Refuse a stray VLAN to a server that lacks it. Returns the switches that cannot tell yet."""
    found = task.elsewhere.strays(vlan)
    strays = {(each.switch, each.port_id) for each in found if each.port_id}
    own = {
        (p.switch.name, name)
        for p in places
        for name in (p.port_id, *(p.bond.members if p.bond else ()))
    }
    if strays and not strays & own:
        raise errors.Invalid(
            f"VLAN {vlan} is still on a switch port that has no VIF for it, so that port's server "
            "would share it. `ironic-vif audit` names the port, and the ways to settle it."
        )
    return [each.switch for each in found if not each.port_id]


def _bind(task: Task, attachment: Attachment) -> Result:
    vlan = vif_keys.vlan(attachment.vif)
    places = _places(task, task.nic(attachment), attachment.links)
    if not attachment.temporary:
        _check_vlan(places, vlan)
    is_new = not (attachment.temporary or attachment.wired)
    if is_new and (unread := _check_strays(task, places, vlan)):
        return Waiting(_UNCOMPARED_SECONDS, "get its VLAN", sightings.uncompared(unread[0]))
    _refuse_second_nic(task, attachment, places)
    if taken := switch_ports.put_on(task, attachment, places, vlan):
        return taken
    task.bind(attachment)
    answer = Answer(task, attachment)
    awaited, problem = answer.awaited(), answer.problem()
    _note_conditions(attachment, answer, bound=not (awaited or problem))
    if problem:
        return Failed(
            errors.BindingFailed(f"VIF {attachment.vif_id} could not be bound. {problem}")
        )
    if isinstance(awaited, Retry) and attachment.pending_attach:
        # A caller waits for this attach, and is better served by a quick answer.
        return Failed(awaited.error)
    if awaited:
        return awaited
    metrics.BIND_SECONDS.observe(task.now() - (attachment.started_at or 0))
    return Done()


def _refuse_second_nic(task: Task, attachment: Attachment, places: list[Place]) -> None:
    """Only the members of a bond that cannot be dissolved may share what is configured."""
    wanted = {(place.switch.name, place.port_id): place for place in places}
    for port in task.snapshot.switch_ports:
        place = wanted.get((port.switch, port.port_id))
        if place is None or (place.bond and not place.bond.members):
            continue
        for other in filter(None, map(task.attachment, port.staying)):
            if other.goal == Goal.WIRED and other.nic_uuid != attachment.nic_uuid:
                raise errors.SwitchPortInUse(f"{place} is given for two NICs of this node.")


def _unbind(task: Task, attachment: Attachment) -> Result:
    if not attachment.wired:
        return Done()
    switch_ports.take_off(task, attachment)
    answer = Answer(task, attachment)
    if awaited := answer.awaited():
        return awaited
    if problem := answer.problem():
        answer.ask_again()
        return Retry(errors.SwitchUnavailable(problem))
    return Done()


def _check(task: Task, attachment: Attachment) -> Result | None:
    """Whether a VIF that should be on the wire has drifted, or has come back."""
    answer = Answer(task, attachment)
    if not answer.ports or isinstance(answer.awaited(), Waiting):
        return None
    problem = answer.problem()
    _note_conditions(attachment, answer, bound=True)
    if problem:
        return Drifted(problem, wired=True)
    return Done() if answer.is_current else None


def _note_conditions(attachment: Attachment, answer: Answer, *, bound: bool) -> None:
    seen = answer.condition()
    others = readiness.only_bound(bound, None if bound else seen["reason"], _NOT_NEUTRONS)
    attachment.conditions = [*others, seen, answer.isolation()]
