"""Accepts everything and stores nothing, as Ironic's noop does."""

from ironic_vif.model.records import Json, Nic, Port, Portgroup
from ironic_vif.network.base import NetworkInterface
from ironic_vif.network.task import Task


class NoopInterface(NetworkInterface):
    def vif_attach(self, task: Task, vif: Json) -> None:
        pass

    def vif_detach(self, task: Task, vif_id: str) -> None:
        pass

    def vif_list(self, task: Task) -> list[Json]:
        return []

    def port_changed(self, task: Task, port: Port) -> None:
        pass

    def portgroup_changed(self, task: Task, portgroup: Portgroup) -> None:
        pass

    def get_current_vif(self, task: Task, nic: Nic) -> str | None:
        return None
