"""Give a node exactly these VIFs in one transaction, whatever is still on the wire.

An old VIF gives up its NIC at once, though its record stays until it is off the wire. A new one
is stored with its NIC, and waits for that. `progress.let_in` ends the wait.
"""

from typing import TYPE_CHECKING

from ironic_vif.model import declared, errors, lifecycle, search, selection
from ironic_vif.model.declared import Difference, Kind, Step
from ironic_vif.model.records import Attachment, Json
from ironic_vif.model.states import Action
from ironic_vif.network import nic_choice, progress
from ironic_vif.network.task import Task

if TYPE_CHECKING:
    from ironic_vif.network.recording import RecordingInterface


def compare(interface: "RecordingInterface", task: Task, vifs: list[Json]) -> Difference:
    present = {each.name: each for each in declared.staying(task.attachments)}
    found = Difference([], [], [])
    for vif in vifs:
        old = present.get(vif["id"])
        if old and old.vif == vif:
            del present[old.name]
        elif old and _can_stay(interface, task, old, vif):
            del present[old.name]
            found.changing.append(vif)
        else:
            found.coming.append(vif)
    return found._replace(going=list(present))


def _can_stay(interface: "RecordingInterface", task: Task, old: Attachment, vif: Json) -> bool:
    if interface.on_the_wire(old.vif) != interface.on_the_wire(vif):
        return False
    with errors.about(vif["id"]):
        required = interface.requirements(task, vif)
    cables = selection.members(task.nic(old), task.ports)
    named = required.port_uuid or required.portgroup_uuid
    return named in (None, old.nic_uuid) and not any(
        selection.physnet_problem(port, required) for port in cables
    )


def carry_out(interface: "RecordingInterface", task: Task, difference: Difference) -> list[Step]:
    present = {each.name: each for each in declared.staying(task.attachments)}
    steps = [_detach(task, present[vif_id]) for vif_id in difference.going]
    if difference.coming:
        progress.clear_the_way(task)
    steps += [_change(interface, task, present[vif["id"]], vif) for vif in difference.changing]
    for vif in sorted(difference.coming, key=_freedom):
        with errors.about(vif["id"]):
            steps.append(_attach(interface, task, vif))
    return steps


def _freedom(vif: Json) -> tuple[bool, ...]:
    """A tagged VIF follows the untagged one, and one that fits any NIC must not take another's."""
    named = vif.get("port_uuid") or vif.get("portgroup_uuid")
    return vif.get("tagged") is True, not named, not vif.get("physical_network")


def _detach(task: Task, old: Attachment) -> Step:
    details = old.details or {}
    network = (search.network_of(details) or {}).get("name") or _vlan(old.vif)
    text = f"detach {old.name} ({network})" if network else f"detach {old.name}"
    step = Step(Kind.DETACH, text, declared.is_live(old), old.name)
    progress.detach(task, old, task.caller)
    lifecycle.give_way(old)
    return step


def _vlan(vif: Json) -> str | None:
    if type(vif.get("vlan")) is not int:
        return None
    return f"VLAN {vif['vlan']}{', tagged' if vif.get('tagged') is True else ''}"


def _change(interface: "RecordingInterface", task: Task, kept: Attachment, vif: Json) -> Step:
    keys = " and ".join(sorted(key for key in {*vif, *kept.vif} if _differs(key, vif, kept.vif)))
    kept.vif = vif
    if kept.accepted:
        interface.vif_changed(task, kept)
        task.note(Action.VIF_STATE, kept, task.caller, reason=f"Its {keys} changed in place.")
    return Step(Kind.CHANGE, f"change the {keys} of {kept.name}", vif=kept.name)


def _differs(key: str, one: Json, other: Json) -> bool:
    return (key in one, one.get(key)) != (key in other, other.get(key))


def _attach(interface: "RecordingInterface", task: Task, vif: Json) -> Step:
    project = claim_id(task, vif["id"])
    required = interface.requirements(task, vif)
    nic = nic_choice.choose(task, vif, required)
    interface.check_nic(task, nic, vif)
    added = progress.add_waiting(task, nic, vif, required.tag)
    added.project = project
    interface.check_arrival(task, added)
    what = f"{added.name} ({vlan})" if (vlan := _vlan(vif)) else added.name
    text = f"attach {what} to {selection.label(nic)}"
    return Step(Kind.ATTACH, text, vif=added.name, address=nic.address)


def project_of_new_vif(task: Task) -> str:
    """Within which its id must be unique. A Neutron port's id is the whole cloud's."""
    if task.interface.uses_neutron:
        return ""
    return task.caller.project or task.node.lessee or task.node.owner or ""


def claim_id(task: Task, vif_id: str) -> str:
    """Returns the id's project. A record that still has the id keeps it safe for the next."""
    project = project_of_new_vif(task)
    own = [each for each in task.attachments if each.name == vif_id]
    if temporary := next((each for each in own if each.temporary), None):
        raise errors.VifHeldElsewhere(f"{vif_id} is the node's {temporary.purpose} port.")
    if not any(each.project == project for each in own):
        elsewhere = task.elsewhere.vif(vif_id, project)
        if elsewhere and elsewhere.node_uuid != task.node.uuid:
            raise held_elsewhere(task, elsewhere)
    for each in own:
        each.project = project
    return project


def held_elsewhere(task: Task, record: Attachment) -> errors.VifHeldElsewhere:
    where = "another node" if task.caller.project else f"node {record.node_uuid}"
    return errors.VifHeldElsewhere(f"VIF {record.vif_id} is attached to {where}.")
