"""What an import does for a NIC that carries a VIF, and gets another cable."""

from ironic_vif.conductor.operations import network
from ironic_vif.model import errors
from ironic_vif.model.records import Port
from ironic_vif.model.states import Goal, VifState
from ironic_vif.network import progress, switch_ports
from ironic_vif.network.task import Task
from ironic_vif.switch import registry

_CABLING = {"local_link_connection", "portgroup_uuid"}


def _is_recabled(task: Task, port: Port) -> bool:
    return not _CABLING.isdisjoint(task.snapshot.changed_fields(port))


def refuse_unknown_port(task: Task, port: Port) -> None:
    """The VIF would leave its port, and only then find that there is no new one."""
    nics = (port.uuid, port.portgroup_uuid or port.uuid)
    is_live = any(each.nic_uuid in nics and each.goal == Goal.WIRED for each in task.attachments)
    if not (task.node.managed and is_live and _is_recabled(task, port)):
        return
    configured = registry.configured()
    ref = configured.of_nic(port, task.portgroups)
    if ref is None and not port.portgroup_uuid:
        ref = configured.port_of(port.local_link_connection)
    if ref and switch_ports.is_missing(task, ref):
        raise errors.Invalid(
            f"Switch {ref.switch} had no port {ref.port_id!r} when it was last read, so "
            f"NIC {port.address} would be taken off the network."
        )


def retry_failed_binds(task: Task) -> None:
    """A bind that failed on the old cable says nothing of the new one."""
    node = task.node
    recabled = [port for port in task.ports if _is_recabled(task, port)]
    if not recabled or not node.managed or node.restored:
        return
    if node.network_failure:
        network.move(task, node.network_target, node.dhcp_options)
        return
    nics = {uuid for port in recabled for uuid in (port.uuid, port.portgroup_uuid) if uuid}
    for each in task.attachments:
        failed = each.failure and each.state == VifState.ERROR and each.goal == Goal.WIRED
        if failed and each.nic_uuid in nics:
            each.failure = each.reason = None
            progress.set_goal(task, each, Goal.WIRED, task.caller)
