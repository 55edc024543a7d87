"""The values that an import changes, and those in which its file is out of date."""

from collections.abc import Iterator

from ironic_vif.model import errors, fingerprints
from ironic_vif.model.records import Json, Nic, Node, Port
from ironic_vif.network.task import Task


def _change(task: Task, record: Node | Nic, field: str | None, old: object, new: object) -> Json:
    """Records go by the names that they had before the import."""

    def before(each: Node | Nic, name: str) -> object:
        return task.snapshot.stored(each, name) or getattr(each, name)

    name = before(record, "address" if isinstance(record, Port) else "name") or record.uuid
    return {
        "node": before(task.node, "name") or task.node.uuid,
        "kind": type(record).__name__.lower(),
        "name": name,
        "field": field,
        "old": old,
        "new": new,
    }


def made(task: Task, *, exported: bool) -> Iterator[Json]:
    """One with no field is a new record. A new node is news only if an export brings it back."""
    snapshot = task.snapshot
    if task.node.id is None:
        yield from [_change(task, task.node, None, None, None)] if exported else ()
        return
    records: list[Node | Nic] = [task.node, *task.portgroups, *task.ports]
    for record in records:
        if record.id is None:
            yield _change(task, record, None, None, None)
            continue
        changed = snapshot.changed_fields(record)
        for field in (each for each in fingerprints.FIELDS[type(record)] if each in changed):
            yield _change(
                task, record, field, snapshot.stored(record, field), getattr(record, field)
            )


def outdated(task: Task, kind: type, given: Json, fingerprint: str | None) -> list[Json]:
    """What the file would undo in a record that only the service has changed since the export.

    Raises Conflict if both have changed it, as the fingerprint cannot tell whose value is later.
    """
    if not fingerprint or task.node.id is None:
        return []
    records: list[Node | Nic] = [task.node, *task.snapshot.nics]
    record = next((each for each in records if each.uuid == given["uuid"]), None)
    is_unedited = fingerprints.of(kind, given) == fingerprint
    if record is None:
        gone = kind(**{key: given[key] for key in ("uuid", "name", "address") if key in given})
        if is_unedited:
            return [_change(task, gone, None, None, None)]
        raise errors.Conflict(f"This {kind.__name__.lower()} has left the node since the export.")
    stored, wanted = _stored(task, record), fingerprints.comparable(kind, given)
    # A field that the file leaves out cannot be undone by it.
    if fingerprint in (
        fingerprints.of(kind, each) for each in (stored, {k: stored[k] for k in wanted})
    ):
        return []
    differing = [field for field, value in wanted.items() if value != stored[field]]
    if differing and not is_unedited:
        both = "; ".join(
            f"{field} is {stored[field]!r:.200} now, and {wanted[field]!r:.200} in the file"
            for field in differing
        )
        raise errors.Conflict(
            f"This {kind.__name__.lower()} has changed since the export, and so has the file: "
            f"{both}. Export again, or import with --overwrite."
        )
    return [_change(task, record, field, stored[field], wanted[field]) for field in differing]


def _stored(task: Task, record: Node | Nic) -> Json:
    kind = type(record)
    values = {field: task.snapshot.stored(record, field) for field in fingerprints.FIELDS[kind]}
    if any(each.dynamic and each.uuid == values.get("portgroup_uuid") for each in task.portgroups):
        values["portgroup_uuid"] = None
    return fingerprints.comparable(kind, values)
