"""Note on an attachment what its Neutron port says: network, addresses, subports, conditions."""

import contextlib

from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, Json, Wiring
from ironic_vif.model.states import Goal
from ironic_vif.network.interfaces.neutron import conditions, verification
from ironic_vif.network.task import Task
from ironic_vif.neutron.port import NeutronPort


def note(task: Task, attachment: Attachment, port: NeutronPort) -> None:
    subports = _subports(task, port)
    found = {each.id: each for each in subports}
    details = {
        **_network(task, attachment, port),
        "mac_address": port.mac,
        "fixed_ips": port.fixed_ips,
        "subports": [
            {
                **_subport(each.id, each.vlan, found.get(each.id)),
                "network_name": _network_name(task, attachment, found.get(each.id)),
            }
            for each in port.subports
        ],
    }
    # An equal value that is not the stored one would be compared again, as text, on saving.
    if details != attachment.details:
        attachment.details = details
    on_the_wire = attachment.goal == Goal.WIRED
    read = conditions.of_port(attachment, port, subports, task.now()) if on_the_wire else None
    read = read and [*read, *verification.conditions(task, attachment)]
    if read != attachment.conditions:
        attachment.conditions = read


def _subports(task: Task, port: NeutronPort) -> list[NeutronPort]:
    ids = [each.id for each in port.subports]
    if unread := [each for each in ids if each not in task.neutron_ports]:
        task.neutron_ports.update(task.neutron.ports(unread))
    return [found for each in ids if (found := task.neutron_ports.get(each))]


def _subport(port_id: str, vlan: int | None, port: NeutronPort | None) -> Json:
    return {
        "id": port_id,
        "vlan": vlan,
        "status": port and port.status,
        "network_id": port and port.network_id,
        "mac_address": port and port.mac,
        "fixed_ips": port.fixed_ips if port else [],
    }


def _network_name(task: Task, attachment: Attachment, subport: NeutronPort | None) -> str | None:
    if subport is None:
        return None
    with contextlib.suppress(errors.Error):
        return task.neutron.networks.network(subport.network_id).name
    known = (attachment.details or {}).get("subports", ())
    return next((each.get("network_name") for each in known if each["id"] == subport.id), None)


def _network(task: Task, attachment: Attachment, port: NeutronPort) -> Json:
    """These only describe the VIF, so what was known stays if they cannot be read now."""
    with contextlib.suppress(errors.Error):
        networks, applied = task.neutron.networks, attachment.applied or Wiring()
        network = networks.network(port.network_id)
        return {
            "network": {"id": port.network_id, "name": network.name},
            "vlan": networks.vlan(port, applied.physical_network),
            "segments_hidden": network.segments is None,
        }
    unknown = {
        "network": {"id": port.network_id, "name": None},
        "vlan": None,
        "segments_hidden": False,
    }
    return {key: (attachment.details or unknown)[key] for key in unknown}
