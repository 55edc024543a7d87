"""The class that every network interface extends."""

import abc
from typing import ClassVar

from ironic_vif.model.records import Attachment, Json, Nic, Port, Portgroup
from ironic_vif.model.states import Target
from ironic_vif.network.task import Task


class NetworkInterface(abc.ABC):
    """One instance serves every node, on many threads.

    The six abstract methods decide and record; they change the task, which is stored
    afterwards. They run again if the node changed meanwhile, so an outside write
    belongs in `advance`, after a `task.commit()`.
    """

    uses_neutron: ClassVar[bool] = False
    # Events are taken at their word and given to `apply_event`, instead of waking a read.
    trusts_events: ClassVar[bool] = False

    @abc.abstractmethod
    def vif_attach(self, task: Task, vif: Json) -> None:
        """Attach a VIF, given as the caller's whole JSON object."""

    @abc.abstractmethod
    def vif_detach(self, task: Task, vif_id: str) -> None:
        """Detach a VIF."""

    @abc.abstractmethod
    def vif_list(self, task: Task) -> list[Json]:
        """The attached VIFs, each with at least its `id`."""

    @abc.abstractmethod
    def port_changed(self, task: Task, port: Port) -> None:
        """A port was added, changed or removed. Raise an error to refuse the change."""

    @abc.abstractmethod
    def portgroup_changed(self, task: Task, portgroup: Portgroup) -> None:
        """A portgroup was added, changed or removed. Raise an error to refuse the change."""

    @abc.abstractmethod
    def get_current_vif(self, task: Task, nic: Nic) -> str | None:
        """The VIF that this NIC uses now: a service network's, else the tenant's."""

    def check_target(self, task: Task, target: str) -> None:
        """Raise Invalid if the node cannot go to this network."""
        return

    def purpose_for(self, target: str) -> str:
        """Which attachments are on the wire at this target."""
        return Target.NONE

    def add_service_ports(self, task: Task, target: str) -> None:
        """Add the temporary attachments for a service network."""
        return

    def dry_run(self, task: Task, vif: Json) -> list[Json]:
        """For each NIC, whether an attach would choose it and if not, why."""
        return []

    def advance(self, task: Task, attachment: Attachment) -> None:
        """Bring a record nearer to its goal. Needed only by an interface that makes records."""
        raise NotImplementedError

    def observe(self, task: Task, attachment: Attachment) -> None:
        """Bring a record in line with the facts, without writing anything outside."""
        raise NotImplementedError

    def apply_event(self, task: Task, attachment: Attachment, event: Json) -> None:
        raise NotImplementedError
