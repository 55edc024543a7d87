"""Apply the policy's rules to a request."""

from ironic_vif.api.context import RequestContext
from ironic_vif.model import errors
from ironic_vif.model.records import Node


def require(context: RequestContext, rules: str | tuple[str, ...], node: Node | None) -> str:
    """The first of these rules that allows the request. No node means one of the caller's."""
    choices = (rules,) if isinstance(rules, str) else rules
    for rule in choices:
        if context.identity.allows(rule, node):
            return rule
    raise errors.Forbidden(f"The policy rule baremetal:{choices[-1]} does not allow this request.")


def listed_project(context: RequestContext) -> str | None:
    """The project to which a list is confined; None if a list_all rule let the caller in."""
    if not context.identity.restricted or context.granted_rule.endswith(":list_all"):
        return None
    if context.identity.scope is None:
        raise errors.Forbidden("The policy lets you list only a project's own nodes.")
    return context.identity.scope


def list_rules(kind: str) -> tuple[str, ...]:
    return f"{kind}:list_all", f"{kind}:list"
