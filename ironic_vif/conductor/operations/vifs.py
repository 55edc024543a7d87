"""Attach, detach and list: if the caller may, each is the node's network interface's to decide."""

from ironic_vif.conductor.operations.waiting import WaitFor
from ironic_vif.model.records import Json
from ironic_vif.network.registry import interface_of
from ironic_vif.network.task import Task
from ironic_vif.neutron.client import unknown_vif
from ironic_vif.policy import changes as allowed
from ironic_vif.policy.access import READABLE_PORTS


def require_right_to(task: Task, vif: Json) -> None:
    """Neutron is written with the service's credentials, so it would take any project's port."""
    allowed.vif(task.access, task.node, vif, uses_networks=interface_of(task.node).uses_networks)
    project, credentials = task.caller.project, task.caller.credentials or {}
    if (
        project
        and interface_of(task.node).uses_neutron
        and vif["id"] not in credentials.get(READABLE_PORTS, ())
    ):
        port = task.neutron_port(vif["id"])
        if port is None or port.project_id != project:
            raise unknown_vif(vif["id"])


def vif_attach(task: Task, vif: Json) -> WaitFor | None:
    require_right_to(task, vif)
    if earlier := interface_of(task.node).attach_waits_for(task, vif):
        return WaitFor(earlier)
    interface_of(task.node).vif_attach(task, vif)
    return None


def vif_detach(task: Task, vif_id: str) -> None:
    interface_of(task.node).vif_detach(task, vif_id)


def vif_list(task: Task) -> list[Json]:
    return interface_of(task.node).vif_list(task)


def vif_dry_run(task: Task, vif: Json) -> Json:
    require_right_to(task, vif)
    nics = interface_of(task.node).dry_run(task, vif)
    return {"chosen": next((nic for nic in nics if nic["chosen"]), None), "nics": nics}
