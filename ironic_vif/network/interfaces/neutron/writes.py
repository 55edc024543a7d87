"""Write to a Neutron port so that no reply, lost or late, can leave us wrong about it."""

import functools

from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, Json
from ironic_vif.network import switches
from ironic_vif.network.interfaces.neutron import dhcp, late_writes
from ironic_vif.network.results import Blocked
from ironic_vif.network.task import Task
from ironic_vif.neutron import binding, session
from ironic_vif.neutron.failures import Superseded
from ironic_vif.neutron.port import NUDGE_KEY, NeutronPort


def read(task: Task, attachment: Attachment) -> NeutronPort | None:
    """Read the port, and note if no earlier PUT can land any more."""
    port = task.neutron_port(attachment.vif_id or "")
    named = attachment.unconfirmed_revision
    if port is None or (named is not None and port.revision is not None and port.revision > named):
        attachment.unconfirmed_revision = None
    if port:
        attachment.port_digest = port.digest
    return port


def put(
    task: Task, attachment: Attachment, port: NeutronPort, write: Json, links: list[Json]
) -> None:
    """Commit the intent, then send one conditional PUT. The caller reads the port again.

    `links` are the switch ports that it makes Neutron configure or clear.
    """
    neutron = task.neutron
    dhcp.before_write(task, attachment, write)
    earlier, attachment.unconfirmed_revision = attachment.unconfirmed_revision, port.revision
    attachment.values_we_set = sorted({*attachment.values_we_set, *_values_in(write)})
    seconds = session.switch_timeout() if links else session.request_timeout()
    if attachment.deadline and not attachment.accepted and not attachment.leaving:
        seconds = min(seconds, max(attachment.deadline - task.now(), 0.1))
    send = functools.partial(neutron.update_port, port, write)
    del task.neutron_ports[port.id]
    try:
        if links:
            binds = write.get("binding:host_id") != ""
            reply = late_writes.send(
                task, attachment, send, seconds, links, port.revision, binds=binds
            )
        else:
            task.commit()
            reply = send(seconds)
        # Only a read shows for certain that a nudge is there, to be taken away again.
        if NUDGE_KEY not in write.get("binding:profile", ()):
            task.neutron_ports[port.id] = reply
    except Superseded:
        pass
    except errors.NeutronUnavailable:
        read(task, attachment)
        if attachment.unconfirmed_revision is not None:
            raise
    except (errors.NeutronRefused, errors.MacInUse) as refusal:
        attachment.unconfirmed_revision = earlier
        late_writes.review(task, attachment, port)
        if isinstance(refusal, errors.MacInUse):
            holder = neutron.mac_holder(port.network_id, write["mac_address"])
            raise mac_in_use(task, attachment, write["mac_address"], holder, port) from None
        raise
    attachment.unconfirmed_revision = None


def delete(task: Task, attachment: Attachment, port: NeutronPort) -> Blocked | None:
    """Delete a service port, unless it must wait for its switch."""
    if blocked := switches.claim_slots(task, attachment, port.links):
        return blocked
    task.neutron_ports.pop(port.id, None)
    send = functools.partial(task.neutron.delete_port, port.id)
    if port.bound and port.links:
        late_writes.send(
            task, attachment, send, session.switch_timeout(), port.links, None, binds=False
        )
    else:
        task.commit()
        send(session.switch_timeout())
    return None


def _values_in(write: Json) -> list[str]:
    values = [write.get("mac_address")]
    # next_write puts our option last.
    values += [option["opt_value"] for option in write.get("extra_dhcp_opts", [])[-1:]]
    if write.get("binding:vnic_type") == binding.SMART_NIC:
        values.append(write["binding:host_id"])
    return [value for value in values if value]


def mac_in_use(
    task: Task,
    attachment: Attachment,
    mac: str,
    holder: NeutronPort | None,
    port: NeutronPort | None = None,
) -> errors.MacInUse:
    project = (attachment.asked_by or task.caller).project
    # The text may be stored, for the node's projects to read.
    readers = {project, task.node.owner, task.node.lessee}
    name = "Another Neutron port"
    if holder and readers <= {None, holder.project_id}:
        name = f"Neutron port {holder.id}"
    network = f"the network of VIF {port.id}" if port else f"the {attachment.purpose} network"
    return errors.MacInUse(f"{name} already holds the NIC's MAC address {mac} on {network}.")
