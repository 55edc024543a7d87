"""One node's change: a request for its whole network, and what Neutron needs around that."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from multiprocessing.pool import ThreadPool

from ironic_vif.client import parallel
from ironic_vif.client.api import Api, path
from ironic_vif.client.apply.neutron_vifs import PortWork
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.client.selector import label
from ironic_vif.client.waiting import Waiter, WaitFailed
from ironic_vif.model import errors
from ironic_vif.model.declared import Step
from ironic_vif.model.records import Json
from ironic_vif.model.states import NetworkState, VifState

NODES_PER_CHECK = 500
VIFS_PER_CHECK = 5000
# The service may have to ask Neutron about each new port's network.
NEUTRON_NODES_PER_CHECK = 100


class Stage(Enum):
    PLANNED = auto()
    SENT = auto()
    STORED = auto()


@dataclass
class Plan:
    # Its row of the fleet, in detail.
    node: Json
    # The body of the request. With `ports`, those give the VIFs.
    settings: Json
    ports: PortWork | None = None
    # The request is refused if another has changed the node since its row was read.
    if_unchanged: bool = True
    steps: list[Step] = field(default_factory=list)
    # Why the dry run refused it or the change failed, and the id of the VIF that is at fault.
    failure: Failure | None = None
    blamed: str | None = None
    # What to tell the user, once it has succeeded.
    success: str | None = None
    stage: Stage = Stage.PLANNED

    @property
    def label(self) -> str:
        return label(self.node)

    @property
    def target(self) -> str:
        return str(self.settings.get("target", self.node["target"]))

    @property
    def interrupts(self) -> bool:
        return any(step.interrupts for step in self.steps)

    @property
    def _path(self) -> str:
        return path("nodes", self.node["uuid"], "network")

    def as_dry_run(self) -> Json:
        vifs = self.ports.as_dry_run() if self.ports else {}
        return {"node": self.node["uuid"], **self.settings, **vifs}

    def take_dry_run(self, verdict: Json) -> None:
        named = self.ports.with_network_names if self.ports else str
        if error := verdict["error"]:
            self.failure = Failure(named(error["message"]), code=error["code"])
            self.blamed = error["vif"]
            return
        self.steps = [Step(**{**each, "text": named(each["text"])}) for each in verdict["steps"]]
        if self.ports:
            self.steps = self.ports.with_own_steps(self.steps)

    def store(self, api: Api) -> None:
        """Have the change stored. If it is refused, nothing that was made for it is left."""
        self.stage = Stage.SENT
        try:
            if self.ports:
                self._store_with_ports(api, self.ports)
            else:
                self._put(api, self.settings)
        except Failure:
            self.stage = Stage.PLANNED
            raise
        self.stage = Stage.STORED

    def _put(self, api: Api, body: Json) -> None:
        headers = {"If-Match": self.node["etag"]} if self.if_unchanged else None
        api.send("PUT", self._path, body, headers)

    def _store_with_ports(self, api: Api, ports: PortWork) -> None:
        try:
            self.settings = {**self.settings, "vifs": ports.make()}
            try:
                self._put(api, self.settings)
            except Failure as failure:
                # A run that was cut short may have left a port with the NIC's MAC address.
                if failure.code != errors.MacInUse.code or not ports.delete_leftovers():
                    raise
                self._put(api, self.settings)
        except Failure as failure:
            # Without an answer the request may have been stored. The next run finds the ports.
            if failure.status != Exit.UNAVAILABLE:
                with contextlib.suppress(Failure):
                    # Another run may have found one of them, and attached it.
                    ports.undo(keep=_vif_ids(api.get(self._path)))
            raise

    def wait(self, api: Api, waiter: Waiter) -> str:
        """Wait until the node is ready as it was asked to be, and say so."""
        try:
            network = self._ready_as_asked(waiter)
        except WaitFailed as failed:
            # The old VIFs are gone by now, and their subports may hold a NIC's MAC address.
            freed = self.ports and self._is_as_asked(failed.answer) and self.ports.delete_unwanted()
            causes = {each["failure"] for each in failed.answer["vifs"]}
            if not (freed and errors.MacInUse.code in causes):
                raise
            api.send("PUT", self._path, {"target": self.target})
            network = self._ready_as_asked(waiter)
        remarks = self.ports.finish(network, waiter) if self.ports else []
        return _ready(network, remarks)

    def _ready_as_asked(self, waiter: Waiter) -> Json:
        """Another request may have replaced ours meanwhile."""
        network = waiter.network(self.label)
        if (now := network["target"]) != self.target:
            raise Failure(f"The target of {self.label} is now {now}, not {self.target}.")
        if not self._is_as_asked(network):
            why = network["reason"] or "Another request has changed it since."
            message = f"The lessee or the VIFs of {self.label} are not those asked for. {why}"
            raise Failure(message, code=errors.PreconditionFailed.code)
        return network

    def _is_as_asked(self, network: Json) -> bool:
        ids = _vif_ids(network)
        wanted = {vif["id"] for vif in self.settings["vifs"]} if "vifs" in self.settings else ids
        return ids == wanted and self.settings.get("lessee", network["lessee"]) == network["lessee"]

    def wait_unchanged(self, waiter: Waiter) -> str:
        """For a node that needs no change. Only work that is still under way costs a request."""
        node = self.node
        if node["state"] == NetworkState.CHANGING:
            return _ready(self._ready_as_asked(waiter))
        if node["state"] == NetworkState.FAILED:
            raise Failure(f"The network of {self.label} is failed. {node['reason']}")
        return _ready(node)


def _vif_ids(network: Json) -> set[str]:
    return {each["id"] for each in network["vifs"] if each["state"] != VifState.DETACHING}


def _ready(network: Json, remarks: Sequence[str] = ()) -> str:
    return " ".join(filter(None, [f"Ready on {network['target']}.", network["reason"], *remarks]))


def dry_run(api: Api, plans: Sequence[Plan]) -> None:
    """Give each plan its steps or its refusal."""

    def ask(piece: Sequence[Plan]) -> Json:
        return api.send("POST", "fleet/dry_run", {"nodes": [plan.as_dry_run() for plan in piece]})

    most = NEUTRON_NODES_PER_CHECK if any(plan.ports for plan in plans) else NODES_PER_CHECK
    vifs = max((len(plan.settings.get("vifs", ())) for plan in plans), default=0)
    pieces = parallel.pieces(plans, min(most, VIFS_PER_CHECK // (vifs + 1) + 1))
    # With two requests under way, the service works on one while we read the other's answer.
    with ThreadPool(2) as pool, parallel.progress("Checking", len(plans)) as bar:
        for piece, answer in zip(pieces, pool.imap(ask, pieces), strict=True):
            for plan, verdict in zip(piece, answer["nodes"], strict=True):
                plan.take_dry_run(verdict)
            bar.update(len(piece))
