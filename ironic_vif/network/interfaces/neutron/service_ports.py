"""The temporary Neutron ports that put a node on a service network.

A port is made unbound and then bound like any VIF. A create cannot be made conditional,
so this way one that lands late never puts the node on a network.
"""

import contextlib

from ironic_vif.conf import CONF
from ironic_vif.conf.neutron import for_node
from ironic_vif.db import snapshot
from ironic_vif.model import errors, lifecycle
from ironic_vif.model.records import Attachment, Json, Node, Port
from ironic_vif.network.interfaces.neutron import dhcp, late_writes, verification, writes
from ironic_vif.network.results import Done, Result, Waiting
from ironic_vif.network.task import Task
from ironic_vif.neutron import binding, session
from ironic_vif.neutron.port import CLIENT_ID_OPTION, NeutronPort
from ironic_vif.switch import vif_ports

NAME_PREFIX = "ironic-vif-"
DEVICE_OWNER = "baremetal:none"
# How long after we stopped waiting for its reply a create is still looked for.
LATE_CREATE_SECONDS = 20
MOST_SAVES = 10


def network_name(node: Node, target: str) -> str:
    option = f"{target}_network"
    name: str | None = for_node(option, node.driver_info)
    if not name:
        raise errors.Invalid(
            f"No {target} network is known. Set [neutron] {option}, "
            f"or {option} in the node's driver_info."
        )
    return name


def made_from(node: Node, port: Port, purpose: str) -> Json:
    """What the inventory decides of a service port, and only a new one could change."""
    return {
        "network": node.driver_info.get(f"{purpose}_network") or None,
        "fixed_ips": None if port.pxe_enabled else [],
    }


def _by_name(task: Task, attachment: Attachment) -> list[NeutronPort]:
    return task.neutron.find_ports({"name": NAME_PREFIX + attachment.uuid})


def create(task: Task, attachment: Attachment) -> None:
    """Give the attachment its port: the one that an earlier try made, or a new one."""
    found = _by_name(task, attachment) if attachment.create_open_until else []
    port = found[0] if found else _create(task, attachment)
    attachment.vif_id = port.id
    task.neutron_ports[port.id] = port
    try:
        task.commit()
    except snapshot.Stale:
        _store_port_id(task, attachment, port)
        raise


def _store_port_id(task: Task, ours: Attachment, port: NeutronPort) -> None:
    """After a lost save. Starting over would forget that the create has ended, and wait for it."""
    open_until = task.snapshot.stored(ours, "create_open_until")
    for _ in range(MOST_SAVES):
        fresh = snapshot.load_many(task.db, [task.node.uuid])
        record = next((a for each in fresh for a in each.attachments if a.uuid == ours.uuid), None)
        if record is None:
            # Paused for so long that the record is gone, we alone know of this port.
            task.neutron.delete_port(port.id, session.request_timeout())
            return
        if record.vif_id or record.create_open_until != open_until:
            # Another conductor has found the port, or asked for one itself.
            return
        record.vif_id, record.create_open_until = port.id, ours.create_open_until
        with contextlib.suppress(snapshot.Stale):
            snapshot.save(task.db, fresh)
            return


def _create(task: Task, attachment: Attachment) -> NeutronPort:
    neutron = task.neutron
    values = _values(task, attachment)
    attachment.vif = {**attachment.vif, "network_id": values["network_id"]}
    dhcp.before_create(task, attachment, values["network_id"])
    earlier = attachment.create_open_until
    attachment.create_open_until = task.now() + session.request_timeout() + LATE_CREATE_SECONDS
    task.commit()
    try:
        port = neutron.create_port(values)
    except errors.NeutronUnavailable:
        if not (found := _by_name(task, attachment)):
            raise
        port = found[0]
    except errors.MacInUse:
        attachment.create_open_until = earlier
        return _resolve_mac_clash(task, attachment, values)
    except errors.Error:
        attachment.create_open_until = earlier
        neutron.networks.forget()
        raise
    attachment.create_open_until = earlier
    return port


def _resolve_mac_clash(task: Task, attachment: Attachment, values: Json) -> NeutronPort:
    mac = values["mac_address"]
    holder = task.neutron.mac_holder(values["network_id"], mac)
    if holder and holder.name == values["name"]:
        return holder
    if holder and not (holder.name.startswith(NAME_PREFIX) and holder.device_id == task.node.uuid):
        raise writes.mac_in_use(task, attachment, mac, holder)
    if holder:
        # A create of an earlier move landed late. The commit proves that our facts are current.
        task.commit()
        task.neutron.delete_port(holder.id, session.switch_timeout())
    raise errors.NeutronUnavailable("An earlier temporary port was still in the way.")


def _values(task: Task, attachment: Attachment) -> Json:
    applied, target = attachment.applied, attachment.purpose
    assert applied
    values: Json = {
        "name": NAME_PREFIX + attachment.uuid,
        "network_id": task.neutron.networks.id_of(network_name(task.node, target)),
        "mac_address": applied.mac,
        "device_id": task.node.uuid,
        "device_owner": DEVICE_OWNER,
        "binding:vnic_type": binding.wired(task.node.uuid, applied).vnic_type,
    }
    options = list(attachment.vif["dhcp_options"])
    if applied.client_id:
        options = [each for each in options if each["opt_name"] != CLIENT_ID_OPTION]
        options.append({"opt_name": CLIENT_ID_OPTION, "opt_value": applied.client_id})
    if options:
        values["extra_dhcp_opts"] = options
    if groups := for_node(f"{target}_network_security_groups", task.node.driver_info):
        values["security_groups"] = groups
    if "fixed_ips" in attachment.vif:
        values["fixed_ips"] = attachment.vif["fixed_ips"]
    return values


def has_ipv6(port: NeutronPort) -> bool:
    return any(":" in ip.get("ip_address", "") for ip in port.fixed_ips)


def more_addresses(task: Task, port: NeutronPort) -> Json:
    """Each stage of a boot over DHCPv6 takes a lease, so a stateful subnet must give several."""
    subnet = task.neutron.networks.subnet
    stateful = [each for each in dict.fromkeys(port.subnet_ids) if subnet(each).is_dhcpv6_stateful]
    count = for_node("dhcpv6_stateful_address_count", task.node.driver_info)
    return binding.more_addresses(port, stateful, count)


def remove(task: Task, attachment: Attachment) -> Result:
    may_be_created = task.now() < (attachment.create_open_until or 0)
    ports = _by_name(task, attachment) if attachment.create_open_until else []
    if attachment.vif_id and not ports and (port := writes.read(task, attachment)):
        ports = [port]
    for port in ports:
        if stopped := (
            late_writes.review(task, attachment, port)
            or late_writes.may_still_land(task, attachment, only_binds=True)
            or writes.delete(task, attachment, port)
        ):
            return stopped
    if stopped := late_writes.review(task, attachment, None) or verification.confirm_unbind(
        task, attachment
    ):
        return stopped
    if not may_be_created:
        return Done()
    # Only an unbound port can still appear, so the record frees the NIC and waits for that port.
    vif_ports.release(task.snapshot, attachment.vif_id)
    lifecycle.leave_nic(attachment)
    return Waiting(CONF.conductor.poll_interval)
