"""Attach, detach and list: each is the node's network interface's to decide."""

from ironic_vif.conductor.operations.postponed import Postponed
from ironic_vif.model.records import Json
from ironic_vif.network.task import Task


def vif_attach(task: Task, vif: Json) -> Postponed | None:
    if earlier := task.interface.attach_waits_for(task, vif):
        return Postponed(earlier)
    task.interface.vif_attach(task, vif)
    return None


def vif_detach(task: Task, vif_id: str) -> None:
    task.interface.vif_detach(task, vif_id)


def vif_list(task: Task) -> list[Json]:
    return task.interface.vif_list(task)


def vif_dry_run(task: Task, vif: Json) -> Json:
    nics = task.interface.dry_run(task, vif)
    return {"chosen": next((nic for nic in nics if nic["chosen"]), None), "nics": nics}
