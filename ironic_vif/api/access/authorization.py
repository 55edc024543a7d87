"""Confine a list to what the policy lets the caller see."""

from ironic_vif.api.request.context import RequestContext
from ironic_vif.model import errors


def listed_project(context: RequestContext) -> str | None:
    """The project to which a list is confined; None if a list_all rule let the caller in."""
    if not context.identity.restricted or context.granted_rule.endswith(":list_all"):
        return None
    if context.identity.scope is None:
        raise errors.Forbidden("The policy lets you list only a project's own nodes.")
    return context.identity.scope


def list_rules(kind: str) -> tuple[str, ...]:
    return f"{kind}:list_all", f"{kind}:list"
