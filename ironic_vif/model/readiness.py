"""The conditions of a VIF: what holds of it, what does not and why, and what cannot be known."""

from collections.abc import Sequence

from ironic_vif.model.records import Attachment, Json
from ironic_vif.model.states import Goal, VifState

BOUND, PORT_ACTIVE, DHCP, TRUNK, SWITCH = "bound", "port_active", "dhcp", "trunk", "switch"
ISOLATED = "isolated"


def condition(kind: str, status: bool | None, reason: str | None = None) -> Json:
    """A status of None means unknown."""
    return {"type": kind, "status": status, "reason": reason}


def only_bound(status: bool | None, reason: str | None, why_unknown: str) -> list[Json]:
    """The conditions where nothing is known but whether the VIF is bound."""
    others = [condition(kind, None, why_unknown) for kind in (PORT_ACTIVE, DHCP, TRUNK)]
    return [condition(BOUND, status, reason), *others]


def conditions(attachment: Attachment) -> list[Json]:
    """Those that the interface last read, or else what the state alone tells."""
    if attachment.conditions:
        return attachment.conditions
    if attachment.state == VifState.ACTIVE:
        return only_bound(True, None, "The network interface has not reported on it.")
    if attachment.goal == Goal.WIRED:
        reason = attachment.reason or "The binding is not confirmed yet."
    else:
        reason = "It is leaving the wire." if attachment.wired else "It is off the wire."
    return only_bound(False, reason, "The VIF is not bound.")


def first_unmet(found: Sequence[Json]) -> str | None:
    """Why the first condition that is false does not hold."""
    return next((each["reason"] for each in found if each["status"] is False), None)
