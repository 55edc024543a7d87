"""Merge many nodes into the inventory, all or none, under the rules of single changes."""

import contextlib
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import TypeVar

from ironic_vif.conductor import goals, recabling
from ironic_vif.conductor.operations import (
    import_cables,
    import_changes,
    import_policy,
    lease,
    network,
    nics,
)
from ironic_vif.conductor.operations.nodes import node_update, traits_set
from ironic_vif.conductor.operations.waiting import WaitFor
from ironic_vif.conf import CONF
from ironic_vif.db import inventory, snapshot
from ironic_vif.db.engine import ConstraintBroken, Database
from ironic_vif.model import errors, port_refs
from ironic_vif.model.keys import LEGACY_KEY
from ironic_vif.model.records import Caller, Json, Node, Port, Portgroup
from ironic_vif.model.states import Goal
from ironic_vif.network.task import Services, Task, Thread, save_tasks
from ironic_vif.policy.access import NotAllowed
from ironic_vif.rpc.messages import Context

N = TypeVar("N", Port, Portgroup)
# A node's place in the request, then "ports" or "portgroups" and a place in that list.
Place = tuple[int] | tuple[int, str, int]

_UNIQUE = {
    Node: ("name",),
    Portgroup: ("uuid", "name", "address"),
    Port: ("uuid", "name", "address"),
}
_CLASH = "Two entries claim what only one may have, such as a VIF. Nothing was changed."


def run(services: Services, context: Context, request: Json) -> Json:
    """What changed, or would have. With a problem, nothing has."""
    has_clashed = False
    while services.db.now() < context.deadline:
        batch = _Batch(services, context.caller, request["defaults"])
        batch.merge(request["nodes"])
        if not request["interrupt"]:
            batch.refuse_interruptions()
        if batch.tasks and not batch.problems and not request["dry_run"]:
            batch.tasks[0].store_by = context.deadline
            try:
                # Whatever needs binding again is due, and the dispatcher finds it.
                save_tasks(batch.tasks)
            except snapshot.Stale:
                continue
            except ConstraintBroken:
                # A clash with another request is found as a problem by the next merge.
                if has_clashed:
                    raise errors.Conflict(_CLASH) from None
                has_clashed = True
                continue
        found = {"problems": batch.problems, "changes": batch.changes, "kept": batch.kept}
        return {"counts": batch.counts, "interrupted": batch.live, **found}
    raise errors.Overloaded("The nodes could not be stored in time. Nothing was changed.")


def _known_uuids(db: Database, entries: Sequence[Json]) -> list[str | None]:
    """A node is known by its UUID, else by its name, else by its first NIC."""

    def key(entry: Json) -> tuple[str, str]:
        given = [(field, entry["values"].get(field)) for field in ("uuid", "name")]
        given += [("address", port["values"]["address"]) for port in entry["ports"]]
        return next(pair for pair in given if pair[1])

    keys = list(map(key, entries))
    found = {
        (field, value): holder.node_uuid
        for kind, field in ((Node, "uuid"), (Node, "name"), (Port, "address"))
        for value, holder in inventory.holders(
            db, kind, field, [value for name, value in keys if name == field]
        ).items()
    }
    return [found.get(each) for each in keys]


def _match(nics: Sequence[N], values: Json, fields: Sequence[str]) -> N | None:
    """By the first of these fields that is given."""
    field = next((field for field in fields if values.get(field)), None)
    return next((nic for nic in nics if field and getattr(nic, field) == values[field]), None)


def _with_replaced_nics(task: Task, given: Sequence[Json]) -> list[Json]:
    """A new MAC address on the switch port of a NIC that is no longer listed is that NIC's."""
    known = [_match(task.ports, each["values"], ("uuid", "address")) for each in given]
    unlisted = [port for port in task.ports if port not in known]
    ports = []
    for port, match in zip(given, known, strict=True):
        link = port["values"].get("local_link_connection") or {}
        there = [each for each in unlisted if port_refs.same(link, each.local_link_connection)]
        if there and not (match or port["values"].get("uuid")):
            if len(there) > 1:
                raise errors.Invalid(
                    f"{port['values']['address']} could replace any of {len(there)} NICs on its "
                    "switch port. List those that stay as well."
                )
            unlisted.remove(there[0])
            port = {**port, "values": {**port["values"], "uuid": there[0].uuid}}
        ports.append(port)
    return ports


def _with_rack(extra: Json, rack: str | None) -> Json:
    if rack:
        return extra if str(extra.get("rack")) == rack else {**extra, "rack": rack}
    return {key: value for key, value in extra.items() if key != "rack"}


def _changes(record: Node | Port | Portgroup, values: Json) -> Json:
    if "extra" in values and not isinstance(record, Node) and LEGACY_KEY in record.extra:
        values = {**values, "extra": {**values["extra"], LEGACY_KEY: record.extra[LEGACY_KEY]}}
    return {field: value for field, value in values.items() if getattr(record, field) != value}


def _never_wait(task: Task, wait: WaitFor | None) -> None:
    """An import is one transaction, so it cannot wait for one of its nodes."""
    if wait:
        raise wait.as_error(task)


class _Batch:
    def __init__(self, services: Services, caller: Caller, defaults: Json) -> None:
        self._services = services
        self._caller = caller
        self._defaults = defaults
        # The values that records take in unique fields, to be looked up together.
        self._claims: dict[tuple[type, str], dict[str, Place]] = {}
        self._known: Container[str] = ()
        self.tasks: list[Task] = []
        self.counts: Counter[str] = Counter()
        self.problems: list[Json] = []
        # The nodes whose traffic is interrupted.
        self.live: list[Json] = []
        # The values that change, and those that stay because the file is older than they are.
        self.changes: list[Json] = []
        self.kept: list[Json] = []

    def merge(self, entries: Sequence[Json]) -> None:
        db = self._services.db
        uuids = _known_uuids(db, entries)
        known = {each.node.uuid: each for each in snapshot.load_whole(db, {*filter(None, uuids)})}
        seen, places, self._known = set(), {}, known.keys()
        for entry, uuid in zip(entries, uuids, strict=True):
            with self._as_problem((entry["place"],)):
                if uuid in seen:
                    raise errors.Invalid(f"This entry and an earlier one are both node {uuid}.")
                task = self._merge_node(entry, known.get(uuid or ""))
                seen.add(task.node.uuid)
                if task.snapshot.dirty:
                    made = import_changes.made(task, exported=bool(entry.get("fingerprints")))
                    self.changes += ({**each, "place": entry["place"]} for each in made)
                    self._update_goals(entry["place"], task)
                    places[task] = entry["place"]
        changed = {task.node.uuid: task for task in places}
        for task, place in places.items():
            with self._as_problem((place,)):
                recabling.refuse_taken_ports(task, changed)
        for (kind, field), claims in self._claims.items():
            for value, holder in inventory.holders(db, kind, field, claims).items():
                noun = kind.__name__.lower()
                where = holder.uuid if kind is Node else f"{holder.uuid} of node {holder.node_uuid}"
                whose = f"another {noun}" if self._caller.project else f"{noun} {where}"
                self._problem(claims[value], f"The {field} {value} belongs to {whose}.")

    def _update_goals(self, place: int, task: Task) -> None:
        wired = [(a, a.links) for a in task.attachments if a.wired and a.goal == Goal.WIRED]
        import_cables.retry_failed_binds(task)
        goals.update(task)
        self.tasks.append(task)
        cut = [cables for each, cables in wired if each.goal != Goal.WIRED]
        # Nothing is written for an observed node, whose records only follow its manager.
        if cut and task.node.managed:
            node, left = task.node, [link for cables in cut for link in cables]
            self.live.append({"place": place, "uuid": node.uuid, "name": node.name, "links": left})

    def refuse_interruptions(self) -> None:
        for each in self.live:
            self._problem((each["place"],), "Its traffic would be interrupted.")

    def _problem(self, place: Place, message: str) -> None:
        self.problems.append({"place": place, "message": message})

    @contextlib.contextmanager
    def _as_problem(self, place: Place) -> Iterator[None]:
        try:
            yield
        except (errors.Unavailable, NotAllowed):
            raise
        except errors.Error as error:
            self._problem(place, str(error))

    def _count(self, place: Place, kind: type, verb: str, values: Json) -> None:
        """A record is "created" or "updated" with these values, and claims the unique ones."""
        self.counts[f"{kind.__name__.lower()}s_{verb}"] += 1
        for field in filter(values.get, _UNIQUE[kind]):
            claims = self._claims.setdefault((kind, field), {})
            if claims.setdefault(values[field], place) != place:
                self._problem(place, f"The {field} {values[field]} is given twice.")

    def _merge_node(self, entry: Json, known: snapshot.Snapshot | None) -> Task:
        place, values, mirror = (entry["place"],), dict(entry["values"]), entry.get("mirror")
        traits = values.pop("traits", None)
        if "rack" in entry:
            extra = values.get("extra", known.node.extra if known else {})
            values["extra"] = _with_rack(extra, entry["rack"])
        if known is None:
            node = Node(**{**self._defaults, "managed": not mirror, **values})
            self._count(place, Node, "created", values)
        loaded = known or snapshot.Snapshot.of_new(self._services.db, node)
        task = Task(self._services, loaded, self._caller, Thread.REQUEST)
        task.imported_with = self._known
        changes = _changes(task.node, values)
        import_policy.require_right_to(task, entry, changes)
        if mirror and task.node.managed:
            self.counts["nodes_skipped"] += 1
            return task
        if "managed" in changes:
            raise errors.Invalid("An import cannot change managed. Hand the node over or back.")
        given = values if traits is None else {**values, "traits": traits}
        if self._is_outdated(task, entry, place, Node, given):
            changes, traits = {}, None
        retagged = traits is not None and sorted(set(traits)) != task.node.traits
        if known and (changes or retagged):
            node_update(task, changes, {})
            self._count(place, Node, "updated", changes)
        if retagged:
            traits_set(task, traits)
        self._merge_nics(task, entry)
        if mirror:
            self._mirror(task, mirror)
        return task

    def _is_outdated(self, task: Task, entry: Json, place: Place, kind: type, given: Json) -> bool:
        """Whether a record must be left as it is, for having changed since its export."""
        fingerprint = entry.get("fingerprints", {}).get(given.get("uuid"))
        with self._as_problem(place):
            kept = import_changes.outdated(task, kind, given, fingerprint)
            self.kept += ({**each, "place": entry["place"]} for each in kept)
            return bool(kept)
        return True

    def _merge_nics(self, task: Task, entry: Json) -> None:
        groups = {index: each.get("uuid") for index, each in enumerate(entry["portgroups"])}

        def values_of(port: Json) -> Json:
            bond = {"portgroup_uuid": groups.get(port["portgroup"])} if "portgroup" in port else {}
            return {**port["values"], **bond}

        ports: dict[Place, Json] = {}
        for index, port in enumerate(_with_replaced_nics(task, entry["ports"])):
            place = entry["place"], "ports", index
            if not self._is_outdated(task, entry, place, Port, values_of(port)):
                ports[place] = port
        for index, values in enumerate(entry["portgroups"]):
            members = [port["values"] for port in ports.values() if port.get("portgroup") == index]
            with self._as_problem(place := (entry["place"], "portgroups", index)):
                if not self._is_outdated(task, entry, place, Portgroup, values):
                    # Or its members would each be a problem too, if it is one.
                    groups[index] = None
                    groups[index] = self._merge_portgroup(task, place, values, members)
        for each, port in ports.items():
            with self._as_problem(each):
                self._merge_port(task, each, values_of(port))

    def _merge_portgroup(self, task: Task, place: Place, values: Json, members: list[Json]) -> str:
        group = _match(task.portgroups, values, ("uuid", "name", "address"))
        if group is None and members and not (values.get("uuid") or values.get("name")):
            first = _match(task.ports, members[0], ("uuid", "address"))
            group = _match(task.portgroups, {"uuid": first and first.portgroup_uuid}, ("uuid",))
        if group is None:
            self._count(place, Portgroup, "created", values)
            defaults = {"node_uuid": task.node.uuid, "mode": CONF.default_portgroup_mode}
            _never_wait(task, nics.add_portgroup(task, {**defaults, **values}))
            return task.portgroups[-1].uuid
        # The members of a bond change their physical network together, or not at all.
        networks = [each["physical_network"] for each in members if "physical_network" in each]
        if len(set(networks)) == 1:
            values = {**values, "physical_network": networks[0]}
        if changes := _changes(group, values):
            _never_wait(task, nics.portgroup_update(task, group.uuid, changes, {}))
            self._count(place, Portgroup, "updated", changes)
        return group.uuid

    def _merge_port(self, task: Task, place: Place, values: Json) -> None:
        port = _match(task.ports, values, ("uuid", "address"))
        if port is None:
            self._count(place, Port, "created", values)
            _never_wait(task, nics.add_port(task, {"node_uuid": task.node.uuid, **values}))
            import_cables.refuse_unknown_port(task, task.ports[-1])
            return
        if any(group.dynamic and group.uuid == port.portgroup_uuid for group in task.portgroups):
            values.pop("portgroup_uuid", None)
        if changes := _changes(port, values):
            _never_wait(task, nics.port_update(task, port.uuid, changes, {}))
            import_cables.refuse_unknown_port(task, port)
            self._count(place, Port, "updated", changes)

    def _mirror(self, task: Task, mirror: Json) -> None:
        held = {(each.vif_id, each.nic_uuid) for each in task.attachments}
        wanted = {(v["id"], v.get("port_uuid") or v["portgroup_uuid"]) for v in mirror["vifs"]}
        has_passed = task.node.lessee and lease.of_others(task, task.node.lessee)
        if held != wanted or mirror["target"] != task.node.network_target or has_passed:
            self.counts.update(vifs_created=len(wanted - held), vifs_removed=len(held - wanted))
            network.network_set(task, **mirror)
