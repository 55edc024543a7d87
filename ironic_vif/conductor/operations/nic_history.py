"""History entries for the changes to a NIC that touch its wiring."""

from ironic_vif.model import links, selection
from ironic_vif.model.records import Json, Nic, Port
from ironic_vif.model.states import Action
from ironic_vif.network.task import Task

_FIELDS = (
    *("address", "local_link_connection", "physical_network", "portgroup_uuid", "node_uuid"),
    *("pxe_enabled", "is_smartnic", "mode", "properties"),
)


def added(task: Task, nic: Nic) -> None:
    """A node that holds nothing yet is still being enrolled."""
    if task.attachments:
        _note(task, nic, f"was added{_where(nic)}")


def deleted(task: Task, nic: Nic) -> None:
    _note(task, nic, f"was deleted{_where(nic)}")


def left(task: Task, nic: Nic) -> None:
    _note(task, nic, "was moved to another node")


def arrived(task: Task, nic: Nic) -> None:
    _note(task, nic, f"was moved here{_where(nic)}")


def changing(task: Task, nic: Nic, changes: Json) -> None:
    """Call it while the NIC still has its old values."""
    parts = [
        f"{field} from {_shown(field, getattr(nic, field))} to {_shown(field, changes[field])}"
        for field in _FIELDS
        if field in changes and changes[field] != getattr(nic, field)
    ]
    if parts:
        _note(task, nic, f"changed its {', and its '.join(parts)}")


def _where(nic: Nic) -> str:
    link = nic.local_link_connection if isinstance(nic, Port) else None
    return f" on {_shown('local_link_connection', link)}" if link else ""


def _shown(field: str, value: object) -> str:
    if field == "local_link_connection" and isinstance(value, dict) and value:
        keys = [key for key in (*links.SWITCH_KEYS, "port_id", "network_type") if value.get(key)]
        return " ".join(str(value[key]) for key in keys)
    return "none" if value in (None, {}) else str(value)[:255]


def _note(task: Task, nic: Nic, what: str) -> None:
    task.note(
        Action.INVENTORY,
        reason=f"The {selection.label(nic)} {what}.",
        address=nic.address,
        port_uuid=nic.uuid if isinstance(nic, Port) else None,
        portgroup_uuid=None if isinstance(nic, Port) else nic.uuid,
    )
