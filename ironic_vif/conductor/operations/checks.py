"""Checks that changes to nodes, ports and portgroups share."""

from collections.abc import Collection

from ironic_vif.model import errors
from ironic_vif.model.records import Json, Network, Nic, Node


def require_unchanged(record: Node | Nic | Network, expected: Json) -> None:
    """The API computed its patch from these values, and computes it again if they have moved."""
    for field, value in expected.items():
        if repr(getattr(record, field)) != repr(value):
            raise errors.Outdated(f"Another request changed {field} at the same time.")


def assign(record: Node | Nic, changes: Json) -> None:
    for field, value in changes.items():
        setattr(record, field, value)


def require_state(node: Node, allowed: Collection[str], action: str) -> None:
    if node.provision_state not in allowed and not node.maintenance:
        raise errors.WrongState(
            f"Cannot {action} while node {node.uuid} is {node.provision_state}. "
            f"It must be {' or '.join(allowed)}, or in maintenance."
        )
