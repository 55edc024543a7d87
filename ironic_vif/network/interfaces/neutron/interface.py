"""Binds each VIF in Neutron with its switch ports, and waits until it is ACTIVE."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ironic_vif.conf.neutron import for_node
from ironic_vif.model import errors, plan
from ironic_vif.model.keys import FAIL_KEY
from ironic_vif.model.records import Attachment, Json, Nic, Node
from ironic_vif.network.interfaces.neutron import (
    conditions,
    details,
    read_back,
    service_ports,
    steps,
    writes,
)
from ironic_vif.network.interfaces.neutron.conditions import Expect
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.results import Failed, Result, Retry
from ironic_vif.network.task import Task
from ironic_vif.neutron import binding, client
from ironic_vif.neutron.failures import NeutronTimedOut
from ironic_vif.neutron.networks import HIDDEN
from ironic_vif.neutron.port import NeutronPort


class NeutronInterface(RecordingInterface):
    uses_neutron = True
    needs_worker = False
    needs_link = True

    def expects(self, node: Node) -> Expect:
        if not for_node(FAIL_KEY, node.driver_info):
            return Expect.NOTHING
        return Expect.ACTIVE if for_node("wait_for_active", node.driver_info) else Expect.BOUND

    def physical_networks(self, task: Task, vif: Json) -> Collection[str]:
        port = task.neutron_port(vif["id"])
        if port is None:
            raise client.unknown_vif(vif["id"])
        if not task.attachment(port.id):
            self._refuse_subport(task, port)
        if port.bound and not read_back.is_ours(task, task.attachment(port.id), port):
            raise read_back.bound_elsewhere(port)
        cabled = {nic.physical_network for nic in task.ports}
        allowed = task.neutron.networks.physical_networks(port, cabled) if any(cabled) else ()
        if allowed is None and len(cabled) > 1:
            raise errors.NoUsableNic(
                f"The NICs of node {task.node.uuid} are on different physical networks, and none "
                f"can be chosen for VIF {port.id}. {HIDDEN.format(port.network_id)}"
            )
        return allowed or ()

    def _refuse_subport(self, task: Task, port: NeutronPort) -> None:
        marked = port.device_owner == "trunk:subport"
        # A port that has a device, as each of Nova's does, cannot have been made a subport.
        unsure = not port.device_id and self.expects(task.node) != Expect.NOTHING
        parent = task.neutron.trunk_parent_of(port) if marked or unsure else None
        if marked or parent:
            of_parent = f", {parent}," if parent and not task.caller.project else ""
            raise errors.VifIsSubport(
                f"Neutron port {port.id} is a subport of a trunk. Attach the trunk's parent "
                f"port{of_parent} and its subports come with it."
            )

    def check_address(self, task: Task, attachment: Attachment, nic: Nic) -> None:
        port = writes.read(task, attachment) if attachment.vif_id else None
        if port and nic.address:
            holder = task.neutron.mac_holder(port.network_id, nic.address)
            if holder and holder.id != port.id:
                asked = replace(attachment, asked_by=task.caller)
                raise writes.mac_in_use(task, asked, nic.address, holder, port)

    def on_the_wire(self, vif: Json) -> Json:
        return {}

    def check_arrival(self, task: Task, attachment: Attachment) -> None:
        port = task.neutron_port(attachment.name)
        if port is None or port.revision is None:
            # A dry run's port that is still to be made.
            return
        if self.expects(task.node) != Expect.NOTHING:
            if not port.enabled:
                raise errors.VifDisabled(f"{conditions.disabled(port)} Enable it, and ask again.")
            if clash := details.vlan_clash(task, attachment, port):
                raise errors.Invalid(clash)
        mac = attachment.address
        holder = task.neutron.mac_holder(port.network_id, mac) if mac and mac != port.mac else None
        if not (mac and holder):
            return
        for old in plan.replaced(task.attachments):
            if holder.id == old.vif_id:
                # Its detach must free the address, even if the port was made with it.
                old.values_we_set = sorted({*old.values_we_set, mac})
                return
        # A service port is gone before the bind, and so may be a subport of an old VIF.
        passing = {each.vif_id for each in task.attachments if each.temporary} | {
            each["id"]
            for old in plan.replaced(task.attachments)
            for each in (old.details or {}).get("subports", ())
        }
        if holder.id not in passing:
            raise writes.mac_in_use(task, attachment, mac, holder, port)

    def service_vifs(self, task: Task, purpose: str) -> dict[str, Json]:
        service_ports.network_name(task.node, purpose)
        vifs = super().service_vifs(task, purpose)
        return {
            port.uuid: {**vifs[port.uuid], **service_ports.made_from(task.node, port, purpose)}
            for port in task.ports
            if port.uuid in vifs
        }

    def read_many(self, due: Sequence[tuple[Task, Attachment]]) -> None:
        tasks = {each.vif_id: task for task, each in due if each.vif_id and each.port_digest}
        found = due[0][0].neutron.ports(tasks)
        for vif_id in tasks.keys() & found.keys():
            tasks[vif_id].neutron_ports[vif_id] = found[vif_id]

    def advance(self, task: Task, attachment: Attachment) -> Result | None:
        try:
            return steps.advance(self, task, attachment)
        except errors.NeutronUnavailable as error:
            if not attachment.pending_attach or attachment.settled or steps.is_sent(attachment):
                return Retry(error)
            # A caller waits for this attach, and is better served by a quick answer.
            lost = (
                isinstance(error, NeutronTimedOut) and attachment.unconfirmed_revision is not None
            )
            return Failed(errors.BindingTimedOut(str(error)) if lost else error)

    def observe(self, task: Task, attachment: Attachment) -> Result | None:
        port = writes.read(task, attachment)
        if port is None:
            return read_back.GONE
        return read_back.observe(task, attachment, port, self.expects(task.node))

    def names_host(self, task: Task, attachment: Attachment, port: NeutronPort) -> bool:
        """Whether a VIF that is off the wire has the node as its host.

        A new VIF gets the host, which deferred IPs need. One taken off the wire loses it.
        """
        is_new = not attachment.accepted or (attachment.declared and attachment.binding is None)
        return not attachment.wired and (is_new or bool(port.host))

    def bind_afresh(self, port: NeutronPort, wanted: binding.Binding) -> Json | None:
        """The write that makes Neutron bind anew a port that someone else gave our binding."""
        return None if port.active else binding.UNBIND
