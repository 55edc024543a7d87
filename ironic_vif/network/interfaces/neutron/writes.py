"""Write to a Neutron port so that no reply, lost or late, can leave us wrong about it."""

from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, Json
from ironic_vif.network import switches
from ironic_vif.network.results import Blocked
from ironic_vif.network.task import Task
from ironic_vif.neutron import binding, session
from ironic_vif.neutron.client import Superseded
from ironic_vif.neutron.port import NeutronPort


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
    """Commit the intent, then send one conditional PUT. The caller reads the port again."""
    neutron = task.neutron
    earlier, attachment.unconfirmed_revision = attachment.unconfirmed_revision, port.revision
    attachment.values_we_set = sorted({*attachment.values_we_set, *_values_in(write)})
    task.commit()
    del task.neutron_ports[port.id]
    timeout = session.switch_timeout() if links else session.request_timeout()
    if attachment.deadline and not attachment.accepted and not attachment.leaving:
        timeout = min(timeout, max(attachment.deadline - task.now(), 0.1))
    try:
        task.neutron_ports[port.id] = neutron.update_port(port, write, timeout)
    except Superseded:
        pass
    except errors.NeutronUnavailable:
        read(task, attachment)
        if attachment.unconfirmed_revision is not None:
            raise
    except errors.Error as refusal:
        attachment.unconfirmed_revision = earlier
        if isinstance(refusal, errors.MacInUse):
            holder = neutron.mac_holder(port.network_id, write["mac_address"])
            raise mac_in_use(task, attachment, write["mac_address"], holder, port) from None
        raise
    attachment.unconfirmed_revision = None


def delete(task: Task, attachment: Attachment, port: NeutronPort) -> Blocked | None:
    """Delete a service port, unless it must wait for its switch."""
    if blocked := switches.claim_slots(task, attachment, port.links):
        return blocked
    task.commit()
    task.neutron_ports.pop(port.id, None)
    task.neutron.delete_port(port.id, session.switch_timeout())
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
    name = "Another Neutron port"
    if holder and project in (None, holder.project_id):
        name = f"Neutron port {holder.id}"
    network = f"the network of VIF {port.id}" if port else f"the {attachment.purpose} network"
    return errors.MacInUse(f"{name} already holds the NIC's MAC address {mac} on {network}.")
