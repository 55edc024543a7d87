"""The class that every network interface extends."""

import abc
from collections.abc import Sequence
from typing import ClassVar

from ironic_vif.model.declared import Difference, Kind, Step
from ironic_vif.model.records import Attachment, Json, Nic, Port, Portgroup
from ironic_vif.model.states import Target
from ironic_vif.network.results import Result
from ironic_vif.network.task import Task


class NetworkInterface(abc.ABC):
    """One instance serves every node, on many threads.

    The six abstract methods decide and record; they change the task, which is stored
    afterwards. They run again if the node changed meanwhile, so an outside write
    belongs in `advance`, after a `task.commit()`.
    """

    # Its VIFs are Neutron ports, so it is usable only where [neutron] is configured.
    uses_neutron: ClassVar[bool] = False
    # Its VIFs may name the service's own networks, and so get a `vlan` and `addresses`.
    uses_networks: ClassVar[bool] = False
    # It configures switches itself, so it is enabled by default only where one is managed.
    drives_switches: ClassVar[bool] = False
    # A bind changes its NIC's switch ports, so two nodes cannot have the same one.
    wires_ports: ClassVar[bool] = True
    # Its steps run only on a worker. An interface that clears this runs on any `task.thread`,
    # and must return Blocked instead of doing what that thread cannot afford.
    needs_worker: ClassVar[bool] = True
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

    def attach_waits_for(self, task: Task, vif: Json) -> list[Attachment]:
        """The attachments whose work must end before this VIF's attach can be checked."""
        return []

    def dry_run(self, task: Task, vif: Json) -> list[Json]:
        """For each NIC, whether an attach would choose it and if not, why."""
        return []

    def compare_vifs(self, task: Task, vifs: list[Json]) -> Difference:
        """What it takes for the node to have exactly these. It changes nothing."""
        listed, wanted = self.vif_list(task), {vif["id"]: vif for vif in vifs}
        kept = {each["id"] for each in listed if each.items() <= wanted.get(each["id"], {}).items()}
        going = [each["id"] for each in listed if each["id"] not in kept]
        return Difference(going, [vif for vif in vifs if vif["id"] not in kept], [])

    def replace_vifs(self, task: Task, difference: Difference) -> list[Step]:
        """Make those changes, and return a step for each."""
        for vif_id in difference.going:
            self.vif_detach(task, vif_id)
        for vif in difference.coming:
            self.vif_attach(task, vif)
        live = task.node.network_target == Target.TENANT
        return [
            *(Step(Kind.DETACH, f"detach {each}", live, each) for each in difference.going),
            *(Step(Kind.ATTACH, f"attach {v['id']}", vif=v["id"]) for v in difference.coming),
        ]

    def purpose_for(self, target: str) -> str:
        """Which attachments are on the wire at this target: a target's name, or "none"."""
        return Target.NONE

    def service_vifs(self, task: Task, purpose: str) -> dict[str, Json]:
        """By UUID, the ports that belong on a service network, each with its VIF's JSON.

        A service port whose JSON no longer says this is replaced. Raise Invalid if the node
        cannot go on the network. It must not call anything outside.
        """
        return {}

    def read_many(self, due: Sequence[tuple[Task, Attachment]]) -> None:
        """Read at once what these attachments' steps will need. The steps then run on workers."""
        return

    def advance(self, task: Task, attachment: Attachment) -> Result | None:
        """Bring a record nearer to its goal. Needed only by an interface that makes records."""
        raise NotImplementedError

    def observe(self, task: Task, attachment: Attachment) -> Result | None:
        """On an observed node, say what state a VIF is in, without writing anything outside."""
        raise NotImplementedError

    def apply_event(self, task: Task, attachment: Attachment, event: Json) -> Result | None:
        """Say what a network event means for a VIF. See `trusts_events`."""
        raise NotImplementedError
