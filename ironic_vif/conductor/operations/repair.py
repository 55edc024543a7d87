"""Repair findings of the audit: check each again, then leave the work to reconcile."""

from ironic_vif.audit import checks
from ironic_vif.audit.survey import Survey
from ironic_vif.db import switches
from ironic_vif.model import lifecycle, wiring
from ironic_vif.model.findings import Finding, Kind
from ironic_vif.model.records import Attachment
from ironic_vif.model.states import Action, Goal, Target
from ironic_vif.network import progress, registry
from ironic_vif.network.task import Task
from ironic_vif.neutron.port import NeutronPort
from ironic_vif.switch import audit as switch_audit
from ironic_vif.switch.survey import SwitchSurvey


def audit_repair(task: Task, findings: list[str]) -> list[str]:
    """Begin to repair those of these findings that still hold, and return their ids."""
    project = task.caller.project
    [evidence] = Survey(task.db, task.services.neutron, project).gather([task.snapshot])
    strays = {port.id: port for port in evidence.strays}
    begun = []
    # The audit that found them has just had the switches read.
    on_switches = SwitchSurvey(task.db, afresh=False)
    found = [*checks.examine(evidence, project)]
    found += on_switches.findings([task.snapshot], registry.that_drive_switches())
    for finding in {each.id: each for each in found}.values():
        if finding.id not in findings or finding.repair is None:
            continue
        begun.append(finding.id)
        reason = f"{finding.detail} Repair: {finding.repair}"
        if finding.kind == Kind.NOT_IDLE:
            _park(task, on_switches.gather([task.snapshot]), finding)
            task.note(Action.REPAIR, code=finding.kind, reason=reason)
            continue
        if attachment := task.attachment(finding.subject):
            progress.set_goal(task, attachment, attachment.goal, task.caller)
        else:
            attachment = _adopt(task, strays[finding.subject], finding.kind)
        task.note(Action.REPAIR, attachment, state=None, code=finding.kind, reason=reason)
        task.awaited.append(attachment)
    return begun


def _park(task: Task, evidence: switch_audit.Evidence, finding: Finding) -> None:
    """Have the switch's writer park a free port, with the node's others in its bond."""
    free = switch_audit.free_ports(evidence, task.snapshot)
    for ref in (each for each in free if str(each) == finding.subject):
        names = evidence.read[ref.switch].bonded_with(ref.port_id)
        switches.request(
            task.db, [r for r in free if r.switch == ref.switch and r.port_id in names]
        )


def _adopt(task: Task, port: NeutronPort, kind: Kind) -> Attachment:
    """With a record, though on no NIC, the port is fenced and retried like any that leaves."""
    ours = {
        value
        for nic in task.snapshot.nics
        for value in (nic.address, wiring.client_id(nic, task.ports))
    }
    attachment = Attachment(
        node_uuid=task.node.uuid,
        address=port.mac if port.mac in ours else None,
        # Any purpose but the tenant's has the port deleted.
        purpose=Target.NONE if kind == Kind.LEAKED_PORT else Target.TENANT,
        vif_id=port.id,
        lessee=port.project_id or None,
        vif={"id": port.id},
        wired=port.bound,
        values_we_set=[value for value in (port.mac, port.client_id) if value and value in ours],
    )
    task.attachments.append(attachment)
    lifecycle.detach(
        attachment, task.now(), progress.time_allowed(task, Goal.RELEASED), task.caller
    )
    return attachment
