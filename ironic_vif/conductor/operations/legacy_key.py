"""Setting or removing a NIC's extra.vif_port_id attaches or detaches on that very NIC."""

from ironic_vif.conductor.operations import vifs
from ironic_vif.conductor.operations.waiting import WaitFor
from ironic_vif.model.keys import LEGACY_KEY, without_legacy_key
from ironic_vif.model.records import Attachment, Json, Nic, Port
from ironic_vif.network.task import Task


def require_right_to(task: Task, old: Nic, new: Nic) -> None:
    """Before anything else, as replacing the key first stores the old VIF's detach."""
    old_vif, new_vif = old.extra.get(LEGACY_KEY), new.extra.get(LEGACY_KEY)
    if old_vif not in (None, new_vif):
        task.access.require("node:vif:detach", task.node)
    if new_vif not in (None, old_vif):
        task.access.require("node:vif:attach", task.node)
        vifs.require_right_to(task, {"id": new_vif})


def is_replaced(nic: Nic, changes: Json) -> bool:
    """Whether the changes name a VIF that the NIC does not name now."""
    return changes.get("extra", nic.extra).get(LEGACY_KEY) not in (None, nic.extra.get(LEGACY_KEY))


def attached(task: Task, nic: Nic) -> list[Attachment]:
    vif_id = nic.extra.get(LEGACY_KEY)
    return [each for each in task.attachments_on(nic) if vif_id and each.vif_id == vif_id]


def still_expected(nic: Nic, changes: Json, expected: Json) -> Json:
    """Replacing the key detaches the old VIF first, and that takes the key away."""
    old_vif = expected.get("extra", {}).get(LEGACY_KEY)
    if old_vif and LEGACY_KEY not in nic.extra and changes["extra"].get(LEGACY_KEY) != old_vif:
        return {**expected, "extra": without_legacy_key(expected["extra"])}
    return expected


def follow(task: Task, nic: Nic, old_vif: str | None) -> WaitFor | None:
    """Attach or detach, now that the key has gone from `old_vif` to its present value."""
    new_vif = nic.extra.get(LEGACY_KEY)
    if new_vif == old_vif:
        return None
    here = [each.vif_id for each in task.attachments_on(nic) if not each.leaving]
    if new_vif is None:
        if old_vif and old_vif in here:
            vifs.vif_detach(task, old_vif)
        return None
    selector = "port_uuid" if isinstance(nic, Port) else "portgroup_uuid"
    wait = None if new_vif in here else vifs.vif_attach(task, {"id": new_vif, selector: nic.uuid})
    if not wait and (attachment := task.attachment(new_vif)):
        attachment.via_extra = True
    return wait
