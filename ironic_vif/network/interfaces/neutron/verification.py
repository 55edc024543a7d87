"""On a switch with mode = verify, check what Neutron says it has done by reading the switch."""

from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.readiness import SWITCH, condition
from ironic_vif.model.records import Attachment, Json
from ironic_vif.network import switch_ports
from ironic_vif.network.interfaces.neutron import late_writes
from ironic_vif.network.results import Failed, Result, Retry, Waiting
from ironic_vif.network.task import Task
from ironic_vif.switch import registry, vif_ports
from ironic_vif.switch.placement import Placement
from ironic_vif.switch.vif_ports import VifPorts

_NO_VLAN = (
    "The switch has the port, but Neutron shows no VLAN to look for on it. For a VXLAN or Geneve "
    "network, that takes its segments plug-in."
)


def _ports(attachment: Attachment) -> Placement:
    return dict.fromkeys(registry.configured().verified_ports(attachment.links))


def _watched(task: Task, attachment: Attachment) -> VifPorts | None:
    own = switch_ports.of_vif(task, attachment) if _ports(attachment) else None
    return own if own and own.records else None


def follow_vlans(task: Task, attachment: Attachment) -> None:
    """A trunk gains and loses subports with no new bind."""
    if own := _watched(task, attachment):
        own.change_segments(vif_ports.neutron_segments(attachment))


def conditions(task: Task, attachment: Attachment) -> list[Json]:
    """The `switch` condition, if the VIF is on a switch that is verified."""
    if own := _watched(task, attachment):
        found = own.condition()
        unsure = found["status"] and not (attachment.details or {}).get("vlan")
        return [condition(SWITCH, None, _NO_VLAN) if unsure else found]
    if ref := next(iter(_ports(attachment)), None):
        return [condition(SWITCH, None, f"Switch {ref.switch} has not been read for this VIF.")]
    return []


def problem(task: Task, attachment: Attachment) -> str | None:
    """How the switch was last seen to contradict the VIF."""
    own = _watched(task, attachment)
    return own.problem() if own else None


def confirm_bind(task: Task, attachment: Attachment) -> Result | None:
    """Call it once Neutron reports the bind done. None if no switch contradicts that."""
    if not (ports := _ports(attachment)):
        return None
    own = switch_ports.of_vif(task, attachment)
    if obstacle := switch_ports.put_on(task, own, ports, vif_ports.neutron_segments(attachment)):
        return obstacle
    others = [each for each in attachment.conditions or () if each["type"] != SWITCH]
    attachment.conditions = [*others, *conditions(task, attachment)]
    found = own.problem()
    if found and not all(switch.seen(port.port_id) for switch, port in own.answered()):
        text = f"Neutron reports VIF {attachment.vif_id} as bound, but it is not. {found}"
        return Failed(errors.BindingFailed(text))
    if found:
        # Some of Neutron's drivers reach the switch only after they have reported.
        own.ask_again()
        return Waiting(CONF.conductor.poll_interval, "show on its switch", found)
    return switch_ports.awaited(own)


def confirm_unbind(task: Task, attachment: Attachment) -> Result | None:
    """Call it once Neutron reports the unbind done. None if nothing leaves that in doubt."""
    return _read_unbind(task, attachment) or late_writes.may_still_land(
        task, attachment, only_binds=False
    )


def _read_unbind(task: Task, attachment: Attachment) -> Result | None:
    if not attachment.wired or not (ports := _ports(attachment)):
        return None
    own = switch_ports.of_vif(task, attachment)
    if attachment.accepted and not own.records:
        # It was bound before its switch was verified. A port that another node has is clear.
        switch_ports.put_on(task, own, ports, vif_ports.neutron_segments(attachment))
    own.take_off()
    if awaited := switch_ports.awaited(own):
        return awaited
    if found := own.problem():
        own.ask_again()
        text = f"Neutron reports VIF {attachment.vif_id} as unbound, but {found}"
        return Retry(errors.SwitchUnavailable(text))
    if len(own.records) == len(attachment.links) and own.have_turned_idle():
        late_writes.unbinds_have_landed(task, attachment)
    return None
