"""Repair findings of the audit: check each again, then leave the work to converge."""

from ironic_vif.audit import checks
from ironic_vif.audit.findings import Kind
from ironic_vif.audit.survey import Survey
from ironic_vif.db.audit import Wiring
from ironic_vif.model.records import Attachment
from ironic_vif.model.states import Action, Goal, Target
from ironic_vif.network.task import Task
from ironic_vif.neutron import binding
from ironic_vif.neutron.port import NeutronPort


def audit_repair(task: Task, findings: list[str]) -> list[str]:
    """Begin to repair those of these findings that still hold, and return their ids."""
    wiring = Wiring(task.node, list(task.attachments), task.ports, task.portgroups)
    project = task.caller.project
    [evidence] = Survey(task.db, task.services.neutron, project).gather([wiring])
    strays = {port.id: port for port in evidence.strays}
    begun = []
    for finding in checks.examine(evidence, project):
        if finding.id not in findings or finding.repair is None:
            continue
        if attachment := task.attachment(finding.subject):
            task.aim(attachment, attachment.goal, task.caller)
        else:
            attachment = _adopt(task, wiring, strays[finding.subject], finding.kind)
            task.aim(attachment, Goal.RELEASED, task.caller)
        reason = f"{finding.detail} Repair: {finding.repair}"
        task.note(Action.REPAIR, attachment, state=None, code=finding.kind, reason=reason)
        task.awaited.append(attachment)
        begun.append(finding.id)
    return begun


def _adopt(task: Task, wiring: Wiring, port: NeutronPort, kind: Kind) -> Attachment:
    """With a record, though on no NIC, the port is fenced and retried like any that leaves."""
    ours = {value for nic in wiring.nics for value in (nic.address, binding.client_id(nic))}
    attachment = Attachment(
        node_uuid=task.node.uuid,
        address=port.mac if port.mac in ours else None,
        # Any purpose but the tenant's has the port deleted.
        purpose=Target.NONE if kind == Kind.LEAKED_PORT else Target.TENANT,
        vif_id=port.id,
        vif={"id": port.id},
        wired=port.bound,
        borrowed=[value for value in (port.mac, port.client_id) if value and value in ours],
    )
    task.attachments.append(attachment)
    return attachment
