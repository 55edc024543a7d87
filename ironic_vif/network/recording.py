"""The six methods, for any interface that keeps its VIFs as attachment records."""

import abc
from collections.abc import Collection
from typing import ClassVar

from ironic_vif.conf import CONF
from ironic_vif.db import attachments
from ironic_vif.model import errors, selection
from ironic_vif.model.records import Attachment, Json, Nic, Port, Portgroup
from ironic_vif.model.states import SERVICE_TARGETS, Goal, Target, VifState
from ironic_vif.network.base import NetworkInterface
from ironic_vif.network.task import Task
from ironic_vif.network.traits import steering
from ironic_vif.neutron import binding

_PORT_WIRING = {"address", "local_link_connection", "physical_network", "is_smartnic"}
_GROUP_WIRING = {"address", "mode", "properties", "physical_network"}


class RecordingInterface(NetworkInterface):
    needs_link: ClassVar[bool] = False

    @abc.abstractmethod
    def physical_networks(self, task: Task, vif: Json) -> Collection[str]:
        """Where this VIF can go; empty for anywhere. Raises Invalid if it cannot be attached."""

    @abc.abstractmethod
    def advance(self, task: Task, attachment: Attachment) -> None: ...

    def vif_attach(self, task: Task, vif: Json) -> None:
        wish = self._wish(task, vif)
        best = self._judge(task, vif, wish)
        if best and best[0].objection is None:
            _form_bond(task, best[0])
            task.awaited.append(task.hold(best[0].nic, vif["id"], vif, Target.TENANT))
            return
        soon = self._judge(task, vif, wish, count_leaving=False)
        if soon and soon[0].objection is None:
            task.wait_for(each for each in task.attachments if each.leaving)
        raise errors.NoUsableNic(
            f"No NIC of node {task.node.uuid} can take VIF {vif['id']}: "
            f"{selection.explain(best, wish)}."
        )

    def dry_run(self, task: Task, vif: Json) -> list[Json]:
        verdicts = self._judge(task, vif, self._wish(task, vif))
        return [
            {
                "kind": "port" if isinstance(verdict.nic, Port) else "portgroup",
                "uuid": verdict.nic.uuid,
                "name": verdict.nic.name,
                "address": verdict.nic.address,
                "chosen": place == 0 and verdict.objection is None,
                "reason": verdict.objection
                or (f"ranks below {selection.label(verdicts[0].nic)}" if place else None),
            }
            for place, verdict in enumerate(verdicts)
        ]

    def _wish(self, task: Task, vif: Json) -> selection.Wish:
        """Check that the VIF is free, and find what it asks of a NIC."""
        vif_id = vif["id"]
        _refuse_if_observed(task)
        if present := task.attachment(vif_id):
            if present.temporary:
                raise errors.VifHeldElsewhere(f"{vif_id} is the node's {present.purpose} port.")
            if present.leaving or not present.accepted:
                task.wait_for([present])
            raise errors.VifAlreadyAttached(
                f"VIF {vif_id} is already attached to node {task.node.uuid}."
            )
        if elsewhere := attachments.by_vif(task.db, vif_id):
            if elsewhere.node_uuid == task.node.uuid:
                task.wait_for([elsewhere])
            where = "another node" if task.caller.project else f"node {elsewhere.node_uuid}"
            raise errors.VifHeldElsewhere(f"VIF {vif_id} is attached to {where}.")
        port_uuid, portgroup_uuid = (
            str(vif[key]).lower() if vif.get(key) else None
            for key in ("port_uuid", "portgroup_uuid")
        )
        return selection.Wish(
            self.physical_networks(task, vif),
            self.needs_link,
            port_uuid,
            None if port_uuid else portgroup_uuid,
        )

    def _judge(
        self, task: Task, vif: Json, wish: selection.Wish, *, count_leaving: bool = True
    ) -> list[selection.Verdict]:
        held = {
            each.nic_uuid: each.vif_id
            for each in task.attachments
            if each.nic_uuid and each.vif_id and not each.temporary
            if count_leaving or not each.leaving
        }
        ports, groups = task.ports, task.portgroups
        if not count_leaving:
            ports, groups = selection.without_idle_dynamic_groups(ports, groups, held)
        return steering.steer(task.node, selection.judge(ports, groups, held, wish), vif)

    def vif_detach(self, task: Task, vif_id: str) -> None:
        attachment = task.attachment(vif_id)
        if attachment is None or attachment.temporary:
            raise errors.VifNotAttached(f"VIF {vif_id} is not attached to node {task.node.uuid}.")
        _refuse_if_observed(task)
        task.release(attachment)
        task.awaited.append(attachment)

    def vif_list(self, task: Task) -> list[Json]:
        listed = [each for each in task.attachments if each.accepted and not each.temporary]
        # Ironic lists the VIFs of ports before those of portgroups.
        listed.sort(key=lambda attachment: attachment.port_uuid is None)
        return [{"id": attachment.vif_id} for attachment in listed]

    def get_current_vif(self, task: Task, nic: Nic) -> str | None:
        present = [each for each in task.attachments_on(nic) if each.accepted]
        return max(present, key=lambda each: each.temporary).vif_id if present else None

    def port_changed(self, task: Task, port: Port) -> None:
        changed = task.snapshot.changed_fields(port)
        present = port in task.ports
        groups = {group.uuid: group for group in task.portgroups}
        group = groups.get(port.portgroup_uuid or "") if present else None
        if group and changed & {"pxe_enabled", "portgroup_uuid"}:
            _keep_standalone_rule(task, group, [port])
            if _has_vif(task, port) and _has_vif(task, group):
                raise errors.Conflict(
                    f"Port {port.uuid} and portgroup {group.uuid} both carry a VIF."
                )
        old_client_id = (task.snapshot.stored(port, "extra") or {}).get("client-id") or None
        if changed & _PORT_WIRING or old_client_id != binding.client_id(port):
            self._redo(task, port)
        if not present or changed & (_PORT_WIRING - {"address"} | {"portgroup_uuid"}):
            for uuid in {port.portgroup_uuid, task.snapshot.stored(port, "portgroup_uuid")}:
                if uuid in groups:
                    self._redo(task, groups[uuid])

    def portgroup_changed(self, task: Task, portgroup: Portgroup) -> None:
        changed = task.snapshot.changed_fields(portgroup)
        if "standalone_ports_supported" in changed:
            _keep_standalone_rule(task, portgroup, selection.members(portgroup, task.ports))
        if changed & _GROUP_WIRING:
            self._redo(task, portgroup)

    def _redo(self, task: Task, nic: Nic) -> None:
        """Carry a change of the NIC to the VIFs on it."""
        for attachment in task.attachments_on(nic):
            if attachment.leaving:
                continue
            if attachment.address != nic.address and task.node.managed:
                self.check_address(task, attachment, nic)
            attachment.address = nic.address
            if not task.node.managed or attachment.state == VifState.ERROR:
                continue
            cables = selection.members(nic, task.ports)
            if not cables:
                raise errors.Conflict(
                    f"Portgroup {nic.uuid} carries VIF {attachment.vif_id}, so it needs a member."
                )
            task.aim(attachment, attachment.goal, task.caller)
            if attachment.accepted:
                task.awaited.append(attachment)

    def check_address(self, task: Task, attachment: Attachment, nic: Nic) -> None:
        """Raise an error if the VIF cannot take the NIC's new MAC address."""

    def observe(self, task: Task, attachment: Attachment) -> None:
        """With nothing outside to read, the manager's word is taken."""
        wired = attachment.goal == Goal.WIRED
        task.settle(attachment, VifState.ACTIVE if wired else VifState.ATTACHED, wired=wired)

    def vanished(self, task: Task, attachment: Attachment, reason: str) -> None:
        """The VIF has ceased to exist, and with it any binding."""
        if not attachment.leaving and task.node.managed:
            text = f"VIF {attachment.vif_id} is gone. {reason}"
            if attachment.temporary:
                task.fail_move(text)
            elif not attachment.accepted:
                task.fail(attachment, errors.VifUnknown(text))
        task.drop(attachment, reason)

    def purpose_for(self, target: str) -> str:
        return target

    def check_target(self, task: Task, target: str) -> None:
        if self.purpose_for(target) in SERVICE_TARGETS:
            self._service_nics(task, target)

    def add_service_ports(self, task: Task, target: str) -> None:
        for port in self._service_nics(task, target):
            vif = {"dhcp_options": task.node.dhcp_options}
            attachment = task.hold(port, None, vif, target)
            task.aim(attachment, Goal.WIRED, task.node.moved_by)

    def _service_nics(self, task: Task, target: str) -> list[Port]:
        verdicts = [
            selection.Verdict(
                port,
                selection.link_objection(port, self.needs_link)
                if port.pxe_enabled or CONF.neutron.add_all_ports
                else "is not PXE-enabled",
            )
            for port in task.ports
        ]
        usable = [port for port, v in zip(task.ports, verdicts, strict=True) if not v.objection]
        if not usable:
            raise errors.NoUsableNic(
                f"No port of node {task.node.uuid} can go on the {target} network: "
                f"{selection.explain(verdicts, selection.Wish())}."
            )
        return usable


def _form_bond(task: Task, verdict: selection.Verdict) -> None:
    if isinstance(verdict.nic, Portgroup) and verdict.new_members:
        verdict.nic.mode = CONF.default_portgroup_mode
        task.portgroups.append(verdict.nic)
        for port in verdict.new_members:
            port.portgroup_uuid = verdict.nic.uuid


def _refuse_if_observed(task: Task) -> None:
    if not task.node.managed:
        raise errors.NodeObserved(
            f"Node {task.node.uuid} is only observed. Set managed to true on its network first."
        )


def _has_vif(task: Task, nic: Nic) -> bool:
    return any(not attachment.temporary for attachment in task.attachments_on(nic))


def _keep_standalone_rule(task: Task, group: Portgroup, ports: list[Port]) -> None:
    if group.standalone_ports_supported:
        return
    for port in ports:
        if port.pxe_enabled or _has_vif(task, port):
            use = "is PXE-enabled" if port.pxe_enabled else "carries a VIF"
            raise errors.Conflict(
                f"Port {port.uuid} {use}, so its portgroup {group.uuid} must support "
                "standalone ports."
            )
