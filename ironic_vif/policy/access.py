"""Ask the policy about one caller."""

from typing import Protocol

from oslo_context.context import RequestContext

from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.records import Json, Node
from ironic_vif.policy import rules

SEE_NODE = "node:get"
DETACH_PINNED = "node:vif:detach:pinned"
# In credentials: the Neutron ports that the API could read with the caller's token.
READABLE_PORTS = "readable_ports"

# A rule, or several of which one is enough. Each is named without "baremetal:".
Rules = str | tuple[str, ...]


class Owned(Protocol):
    """A node or a network, or a record of whose it was."""

    @property
    def owner(self) -> str | None: ...

    @property
    def lessee(self) -> str | None: ...


class NotAllowed(errors.Forbidden):
    def __init__(self, rule: str) -> None:
        super().__init__(f"The policy rule baremetal:{rule} does not allow this request.")


def credentials_of(user: RequestContext) -> Json:
    """What the rules may ask about a user. No token is among it."""
    credentials = {**user.to_policy_values(), "project_name": user.project_name}
    if CONF.rbac_service_role_elevated_access:
        credentials["config.service_project_name"] = CONF.rbac_service_project_name
    return credentials


class Access:
    """It remembers its answers, so it serves one request. Without credentials, all is allowed."""

    def __init__(self, credentials: Json | None) -> None:
        self.credentials = credentials
        self.restricted = credentials is not None
        # The project in which the caller has its roles.
        self.scope: str | None = credentials["project_id"] if credentials else None
        self._decisions: dict[tuple[str, str | None, str | None], bool] = {}

    @property
    def project(self) -> str | None:
        """The one project whose resources the caller may see; None for the whole fleet."""
        whole_fleet = self.scope is None or self.allows("node:list_all", None)
        return None if whole_fleet else self.scope

    def allows(self, rule: str, node: Owned | None) -> bool:
        """No node means one of the caller's."""
        if self.credentials is None:
            return True
        owner, lessee = (node.owner, node.lessee) if node else (self.scope, self.scope)
        if (rule, owner, lessee) not in self._decisions:
            whose = {"node.owner": owner, "node.lessee": lessee, "network.project": owner}
            target = {**self.credentials, **whose}
            # oslo.policy compares as text, so a missing owner would match a missing project.
            target = {key: value for key, value in target.items() if str(value) != "None"}
            allowed = rules.enforcer().authorize(f"baremetal:{rule}", target, self.credentials)
            self._decisions[rule, owner, lessee] = bool(allowed)
        return self._decisions[rule, owner, lessee]

    def require(self, wanted: Rules, node: Owned | None) -> str:
        """The first of these rules that allows the request."""
        choices = (wanted,) if isinstance(wanted, str) else wanted
        for rule in choices:
            if self.allows(rule, node):
                return rule
        raise NotAllowed(choices[-1])

    def require_on(self, wanted: Rules, node: Node) -> None:
        """The same, but a node that the caller may not see does not exist."""
        if not self.allows(SEE_NODE, node):
            raise errors.NodeNotFound(f"Node {node.uuid} could not be found.")
        self.require(wanted, node)
