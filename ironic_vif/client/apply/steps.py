"""The steps that change one node, each through an ordinary route."""

import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple

from ironic_vif.client.api import NO_WAIT, Api, path
from ironic_vif.client.failure import Failure
from ironic_vif.client.neutron import Neutron
from ironic_vif.client.selector import label
from ironic_vif.client.waiting import EndedOtherwise, Waiter
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.model.states import DETACHED, VifState

# Some of Neutron's drivers never report a subport as ACTIVE.
SUBPORT_SECONDS = 20


class Run:
    """One node's way through its steps."""

    def __init__(self, api: Api, node: Json, seconds: float) -> None:
        self._api, self._node = api, node
        self._path = path("nodes", node["uuid"])
        self._waiter = Waiter(api, seconds)
        self._attached: list[str] = []
        self.remarks: list[str] = []

    def attach(self, vif: Json) -> None:
        self._api.send("POST", f"{self._path}/vifs", vif, NO_WAIT)
        self._attached.append(vif["id"])

    def detach(self, vif_id: str) -> None:
        try:
            self._api.send("DELETE", f"{self._path}/vifs/{path(vif_id)}", None, NO_WAIT)
        except Failure as failure:
            if failure.code == errors.VifNotAttached.code:
                return
            raise
        # A VIF whose attach had not ended is gone as well, but is shown as an error.
        with contextlib.suppress(EndedOtherwise):
            self._waiter.vif(vif_id, DETACHED, self._node["uuid"])

    def move(self, target: str) -> None:
        self._api.send("PUT", f"{self._path}/network", {"target": target})

    def set_lessee(self, project: str | None) -> None:
        self._api.send("PATCH", self._path, [{"op": "add", "path": "/lessee", "value": project}])

    def add_subports(
        self, neutron: Neutron, trunk_id: str, vlans: dict[str, int], parent_vif: str | None
    ) -> None:
        """The service waits for the subports at a bind, but not for one that joins later."""
        neutron.add_subports(trunk_id, vlans)
        parent = self._api.get(f"{self._path}/vifs/{path(parent_vif)}") if parent_vif else None
        if not parent or parent["state"] != VifState.ACTIVE:
            return
        give_up = time.monotonic() + min(SUBPORT_SECONDS, self._waiter.seconds_left)
        while late := [port for port in neutron.ports(vlans).values() if port.status != "ACTIVE"]:
            if late[0].status == "ERROR":
                raise Failure(f"Subport {late[0].name} has the status ERROR.")
            if time.monotonic() >= give_up:
                self.remarks.append(
                    f"Neutron has not reported subport {late[0].name} as ACTIVE, so it is not "
                    "known whether the switch carries it."
                )
                return
            time.sleep(0.5)

    def arrive(self, target: str) -> str:
        """Wait until the node is ready with every VIF that was attached, and say so."""
        network = self._waiter.arrival(label(self._node), target)
        present = {each["id"] for each in network["vifs"]}
        for vif_id in self._attached:
            if vif_id not in present:
                # It is gone, so this raises the reason.
                self._waiter.vif(vif_id, VifState.ACTIVE, self._node["uuid"])
        return " ".join(filter(None, [f"Ready on {target}.", network["reason"], *self.remarks]))


class Step(NamedTuple):
    text: str
    take: Callable[[Run], object]
    interrupts: bool = False


class Changes(NamedTuple):
    """To a node's VIFs. The node may change hands between the two lists."""

    removals: list[Step]
    additions: list[Step]


def is_live(vif: Json) -> bool:
    """Whether it may carry traffic."""
    return vif["state"] == VifState.ACTIVE or (
        vif["state"] == VifState.ERROR and bool(vif["links"])
    )


def describe(vif: Json) -> str:
    network = (vif["network"] or {}).get("name") or (vif["vlan"] and f"VLAN {vif['vlan']}")
    return f"{vif['id']} ({network})" if network else str(vif["id"])


def detach(vif: Json) -> Step:
    return Step(f"detach {describe(vif)}", lambda run: run.detach(vif["id"]), is_live(vif))
