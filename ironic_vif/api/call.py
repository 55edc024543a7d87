"""One request as a handler sees it, and the only way from a request to a node."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import webob

from ironic_vif.api import versions
from ironic_vif.api.auth.identity import Identity
from ironic_vif.api.conductor_client import ConductorClient
from ironic_vif.api.waiters import Waiters
from ironic_vif.api.web import shapes
from ironic_vif.api.web.routing import ANY_VERSION, Route
from ironic_vif.db import inventory
from ironic_vif.db.engine import Database
from ironic_vif.model import errors
from ironic_vif.model.records import Caller, HistoryEntry, Json, Node, Port, Portgroup
from ironic_vif.rpc.messages import Context, Reply
from ironic_vif.rpc.rpcapi import ConductorAPI

R = TypeVar("R", Node, Port, Portgroup)
N = TypeVar("N", Port, Portgroup)
T = TypeVar("T")
NodeCall = Callable[[ConductorAPI, Context, str], Reply[T]]

SEE_NODE = "node:get"


@dataclass(frozen=True)
class Backend:
    db: Database
    conductors: ConductorClient
    waiters: Waiters


class Call:
    # Set by the dispatcher before the handler runs.
    route: Route
    identity: Identity
    path: dict[str, str]
    query: Json
    body: Any
    base_url: str

    def __init__(self, backend: Backend, request: webob.Request, request_id: str) -> None:
        self.db, self.conductors, self.waiters = backend.db, backend.conductors, backend.waiters
        self.request = request
        self.request_id = request_id
        self.minor = versions.MINIMUM
        # The path's last segment ended in .json, which old microversions ignore.
        self.had_suffix = False
        self._granted = ""
        self._node: Node | None = None
        self._nic: Any = None

    @property
    def caller(self) -> Caller:
        return Caller(self.request_id, self.identity.name, self.identity.project)

    def url(self, path: str) -> str:
        return f"{self.base_url}/v1/{path}"

    def links(self, path: str) -> list[Json]:
        return [
            {"href": f"{self.base_url}/v1/{path}", "rel": "self"},
            {"href": f"{self.base_url}/{path}", "rel": "bookmark"},
        ]

    def authorise(self) -> None:
        """Apply the route's rule to the node in the path, or else to a node of the caller's."""
        if self.identity.restricted:
            names_node = self.path.keys() & {"node", "port", "portgroup"}
            self._granted = self.require(self.route.rule, self.node if names_node else None)

    def allowed(self, rule: str, node: Node | HistoryEntry | None = None) -> bool:
        return self.identity.allows(rule, node)

    def require(self, rules: str | tuple[str, ...], node: Node | None = None) -> str:
        choices = (rules,) if isinstance(rules, str) else rules
        for rule in choices:
            if self.allowed(rule, node):
                return rule
        raise errors.Forbidden(
            f"The policy rule baremetal:{choices[-1]} does not allow this request."
        )

    @property
    def listed_project(self) -> str | None:
        """The project to which a list is confined; None if a list_all rule let the caller in."""
        if not self.identity.restricted or self._granted.endswith(":list_all"):
            return None
        if self.identity.scope is None:
            raise errors.Forbidden("The policy lets you list only a project's own nodes.")
        return self.identity.scope

    def find_node(self, ident: str) -> Node:
        """A node that the caller may not see is not found."""
        node = self._find(Node, ident)
        if node is None or not self.allowed(SEE_NODE, node):
            raise _missing(Node, ident)
        return node

    def find_nic(self, kind: type[N], ident: str) -> tuple[N, Node]:
        nic = self._find(kind, ident)
        node = self._find(Node, nic.node_uuid) if nic else None
        if nic is None or node is None or not self.allowed(SEE_NODE, node):
            raise _missing(kind, ident)
        return nic, node

    def _find(self, kind: type[R], ident: str) -> R | None:
        if shapes.canonical_uuid(ident):
            return inventory.find(self.db, kind, "uuid", ident)
        if kind is Node and not self._knows_names:
            return None
        found = inventory.find(self.db, kind, "name", ident)
        if found is None and self.had_suffix and self.route.path.endswith("}"):
            return inventory.find(self.db, kind, "name", f"{ident}.json")
        return found

    @property
    def _knows_names(self) -> bool:
        return self.minor >= versions.NODE_NAMES or self.route.since == ANY_VERSION

    @property
    def node(self) -> Node:
        """The node that the path names, or the node of the port or portgroup that it names."""
        if self._node is None:
            if "node" in self.path:
                self._node = self.find_node(self.path["node"])
            elif "port" in self.path:
                self._nic, self._node = self.find_nic(Port, self.path["port"])
            else:
                self._nic, self._node = self.find_nic(Portgroup, self.path["portgroup"])
        return self._node

    def nic(self, kind: type[N]) -> N:
        """The port or portgroup that the path names."""
        assert self.node and isinstance(self._nic, kind)
        return self._nic

    def read_again(self) -> None:
        """Forget the records that were read. They may have changed hands, so ask again."""
        self._node = self._nic = None
        self.authorise()

    def change(self, rpc_call: NodeCall[T], *, wait: bool = True, attaches: str | None = None) -> T:
        """Have a conductor change the path's node."""
        rpc, node = self.conductors.rpc, self._node_ident()
        return self.conductors.change(
            self.caller, lambda context: rpc_call(rpc, context, node), wait=wait, attaches=attaches
        )

    def inquire(self, rpc_call: NodeCall[T]) -> T:
        """Have a conductor answer a question about the path's node."""
        rpc, node = self.conductors.rpc, self._node_ident()
        return self.conductors.call(self.caller, lambda context: rpc_call(rpc, context, node))

    def _node_ident(self) -> str:
        # The conductor reads the node anyway, so without a policy the API need not.
        unread = self._node is None and "node" in self.path and self._knows_names
        return self.path["node"] if unread else self.node.uuid


def _missing(kind: type, ident: str) -> errors.NotFound:
    error = errors.NodeNotFound if kind is Node else errors.NotFound
    return error(f"{kind.__name__} {ident} could not be found.")
