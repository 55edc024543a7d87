"""Whether Neutron's DHCP agent knows a port by the time that the port is ACTIVE.

A provisioning block keeps a port DOWN until the agent reports on it, and any report lifts it.
For a port that we created and never changed, every report is the right one. After a change, a
report on the old MAC address may lift the block unseen. So the agent is then given time.
"""

from ironic_vif.conf import CONF
from ironic_vif.model import errors, readiness
from ironic_vif.model.records import Attachment, Json
from ironic_vif.model.states import Goal
from ironic_vif.network.results import Waiting
from ironic_vif.network.task import Task
from ironic_vif.neutron.networks import Dhcp
from ironic_vif.neutron.port import NeutronPort

_AGENTS_FIELDS = frozenset({"mac_address", "fixed_ips", "extra_dhcp_opts"})


def before_create(task: Task, attachment: Attachment, network_id: str) -> None:
    service = _service(task, network_id)
    attachment.dhcp_vouched = service is Dhcp.HOLDS_PORTS
    if service is Dhcp.UNTRACKED:
        _give_time(task, attachment)


def before_write(task: Task, attachment: Attachment, write: Json) -> None:
    """Start the wait for the agent. Only a bind that would wait asks whether there is one."""
    if attachment.leaving or _AGENTS_FIELDS.isdisjoint(write):
        return
    attachment.dhcp_vouched = False
    _give_time(task, attachment)


def wait(task: Task, attachment: Attachment, port: NeutronPort) -> Waiting | None:
    """The rest of the wait for the agent. None if the bind need not wait."""
    if not port.fixed_ips or (attachment.dhcp_wait_until or 0) <= task.now():
        return None
    if _service(task, port.network_id) is Dhcp.NO_AGENT:
        attachment.dhcp_wait_until = None
        return None
    left = max((attachment.dhcp_wait_until or 0) - task.now(), 0)
    return Waiting(left, "reach DHCP", "Neutron's DHCP agent is given time to learn the port.")


def condition(attachment: Attachment, port: NeutronPort) -> Json:
    if not port.fixed_ips:
        reason = "The port has no IP address."
    elif attachment.dhcp_vouched and port.active:
        return readiness.condition(readiness.DHCP, True)
    elif attachment.dhcp_vouched:
        reason = "Neutron holds ACTIVE back until its DHCP agent knows the port."
    elif not port.device_owner:
        reason = "Neutron does not wait for DHCP on a port with no device_owner."
    elif not attachment.temporary:
        reason = "Neutron vouches for DHCP only on a port that has not changed since its creation."
    else:
        reason = (
            "Neutron vouches for DHCP only on an unchanged port, on a network that is not routed, "
            "with a DHCP agent and without OVN. Seeing the agent takes the admin role."
        )
    return readiness.condition(readiness.DHCP, None, reason)


def _service(task: Task, network_id: str) -> Dhcp:
    try:
        return task.neutron.networks.dhcp(network_id)
    except errors.Error:
        # This must not fail a bind, and waiting is the safe guess.
        return Dhcp.UNTRACKED


def _give_time(task: Task, attachment: Attachment) -> None:
    now, seconds = task.now(), CONF.neutron.dhcp_settle_time
    if attachment.deadline and attachment.goal == Goal.WIRED:
        # The wait must not make the bind run out of time.
        seconds = min(seconds, (attachment.deadline - now) / 2)
    attachment.dhcp_wait_until = now + seconds
