"""Changes to a NIC that its bond or its VIF cannot bear. Each check raises to refuse."""

from collections.abc import Collection

from ironic_vif.model import errors, selection
from ironic_vif.model.records import Attachment, Nic, Port, Portgroup
from ironic_vif.network.task import Task


def check_member(task: Task, group: Portgroup, port: Port) -> None:
    check_standalone_ports(task, group, [port])
    if _has_vif(task, port) and _has_vif(task, group):
        raise errors.Conflict(f"Port {port.uuid} and portgroup {group.uuid} both carry a VIF.")


def check_standalone_ports(task: Task, group: Portgroup, ports: list[Port]) -> None:
    if group.standalone_ports_supported:
        return
    for port in ports:
        if port.pxe_enabled or _has_vif(task, port):
            use = "is PXE-enabled" if port.pxe_enabled else "carries a VIF"
            raise errors.Conflict(
                f"Port {port.uuid} {use}, so its portgroup {group.uuid} must support "
                "standalone ports."
            )


def check_has_members(task: Task, nic: Nic, attachment: Attachment) -> None:
    if not selection.members(nic, task.ports):
        raise errors.Conflict(
            f"Portgroup {nic.uuid} carries VIF {attachment.vif_id}, so it needs a member."
        )


def check_physical_network(port: Port, attachment: Attachment, allowed: Collection[str]) -> None:
    if problem := selection.physnet_problem(port, selection.Requirements(allowed)):
        raise errors.NoUsableNic(
            f"VIF {attachment.vif_id} could not reach its network: after this change, "
            f"{selection.label(port)} {problem}. Detach the VIF first."
        )


def _has_vif(task: Task, nic: Nic) -> bool:
    return any(not attachment.temporary for attachment in task.attachments_on(nic))
