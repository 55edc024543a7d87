"""On a switch with mode = verify, check what Neutron says it has done by reading the switch."""

from ironic_vif.conf import CONF
from ironic_vif.model import comparison, errors
from ironic_vif.model.placement import Place
from ironic_vif.model.readiness import SWITCH, condition
from ironic_vif.model.records import Attachment, Json
from ironic_vif.network import switch_ports
from ironic_vif.network.interfaces.neutron import late_writes
from ironic_vif.network.results import Failed, Result, Retry, Waiting
from ironic_vif.network.switch_ports import Answer
from ironic_vif.network.task import Task
from ironic_vif.switch import registry

_NO_VLAN = "The switch has the port, but Neutron shows no VLAN to look for on it."


def _places(attachment: Attachment) -> list[Place]:
    found = registry.configured().ports_of(attachment.links)
    return [place for place in found if not place.switch.managed]


def _vlan(attachment: Attachment) -> int | None:
    return (attachment.details or {}).get("vlan")


def _answer(task: Task, attachment: Attachment) -> Answer | None:
    is_watched = _places(attachment) and switch_ports.of_vif(task, attachment)
    return Answer(task, attachment) if is_watched else None


def conditions(task: Task, attachment: Attachment) -> list[Json]:
    """The `switch` condition, if the VIF is on a switch that is verified."""
    if answer := _answer(task, attachment):
        found = answer.condition()
        unsure = found["status"] and _vlan(attachment) is None
        return [condition(SWITCH, None, _NO_VLAN) if unsure else found]
    if places := _places(attachment):
        reason = f"Switch {places[0].switch.name} has not been read for this VIF."
        return [condition(SWITCH, None, reason)]
    return []


def problem(task: Task, attachment: Attachment) -> str | None:
    """How the switch was last seen to contradict the VIF."""
    answer = _answer(task, attachment)
    return answer.problem() if answer else None


def confirm_bind(task: Task, attachment: Attachment) -> Result | None:
    """Call it once Neutron reports the bind done. None if no switch contradicts that."""
    if not (places := _places(attachment)):
        return None
    if taken := switch_ports.put_on(task, attachment, places, _vlan(attachment)):
        return taken
    answer = Answer(task, attachment)
    others = [each for each in attachment.conditions or () if each["type"] != SWITCH]
    attachment.conditions = [*others, *conditions(task, attachment)]
    found = answer.problem()
    if found and answer.lacks_a_port:
        text = f"Neutron reports VIF {attachment.vif_id} as bound, but it is not. {found}"
        return Failed(errors.BindingFailed(text))
    if found:
        # Some of Neutron's drivers reach the switch only after they have reported.
        answer.ask_again()
        return Waiting(CONF.conductor.poll_interval, "show on its switch", found)
    return answer.awaited()


def confirm_unbind(task: Task, attachment: Attachment) -> Result | None:
    """Call it once Neutron reports the unbind done. None if nothing leaves that in doubt."""
    return _read_unbind(task, attachment) or late_writes.may_still_land(
        task, attachment, only_binds=False
    )


def _read_unbind(task: Task, attachment: Attachment) -> Result | None:
    if not attachment.wired or not (places := _places(attachment)):
        return None
    if attachment.accepted and not switch_ports.of_vif(task, attachment):
        # It was bound before its switch was verified. A port that another node has is clear.
        switch_ports.put_on(task, attachment, places, _vlan(attachment))
    switch_ports.take_off(task, attachment)
    answer = Answer(task, attachment)
    if awaited := answer.awaited():
        return awaited
    if found := answer.problem():
        answer.ask_again()
        text = f"Neutron reports VIF {attachment.vif_id} as unbound, but {found}"
        return Retry(errors.SwitchUnavailable(text))
    # A VLAN that was seen on every port and has given way to the idle one proves the unplug.
    if len(answer.ports) == len(attachment.links) and all(
        port.in_effect and not comparison.not_idle(switch, port.port_id)
        for switch, port in answer.answered()
    ):
        late_writes.unbinds_have_landed(task, attachment)
    return None
