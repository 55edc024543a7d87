"""The audit, which this process runs itself, and its repairs, which conductors make."""

import functools
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from typing import Any

from ironic_vif.api.call import Call
from ironic_vif.api.web import shapes
from ironic_vif.api.web.routing import accepts
from ironic_vif.audit.findings import Finding, Kind
from ironic_vif.audit.survey import Survey
from ironic_vif.db import attachments, inventory, schema
from ironic_vif.db import audit as store
from ironic_vif.model import errors
from ironic_vif.model.records import Json, Node
from ironic_vif.neutron import session
from ironic_vif.neutron.client import api_client

NODES_REPAIRED_AT_ONCE = 16
TURN_SECONDS = 60

# Audits of many nodes take turns, so that they cannot crowd out attaches here or in Neutron.
_turns = threading.Semaphore(2)


class Result(StrEnum):
    REPAIRED = "repaired"
    WOULD_REPAIR = "would_repair"
    SKIPPED = "skipped"
    RESOLVED = "resolved"
    PENDING = "pending"
    FAILED = "failed"


def _survey(call: Call) -> Survey:
    neutron = api_client("audit") if session.configured() else None
    return Survey(call.db, neutron, call.identity.project)


def _audit(call: Call, project: str | None, nodes: list[str] | None) -> list[Finding]:
    """Audit these nodes, or all; in either case only the project's."""
    conditions = [inventory.of_project(schema.nodes, project)] if project else []
    survey = _survey(call)
    if nodes is not None and len(nodes) <= 1:
        return survey.nodes(
            store.node_uuids(call.db, [*conditions, schema.nodes.c.uuid.in_(nodes)])
        )
    with call.waiters.limiter.admit():
        if not _turns.acquire(timeout=TURN_SECONDS):
            raise errors.Overloaded("Other audits are still running.")
        try:
            uuids = store.node_uuids(call.db, conditions)
            if nodes is not None:
                return survey.nodes(sorted(set(uuids) & set(nodes)))
            return [*survey.nodes(uuids), *(() if project else survey.ports_of_lost_nodes())]
        finally:
            _turns.release()


@accepts(node=shapes.IDENT)
def show(call: Call) -> Json:
    nodes = [call.find_node(call.query["node"]).uuid] if "node" in call.query else None
    return {"findings": [each.as_json() for each in _audit(call, call.listed_project, nodes)]}


def _selection(value: Any) -> list[Json]:
    if isinstance(value, list):
        items = [item if isinstance(item, dict) else {"id": item} for item in value]
        if all(isinstance(item.get("id"), str) for item in items):
            return items
    raise ValueError("must be a list of ids, or of findings as the audit gave them")


_REPAIR = shapes.Shape(
    "The body",
    findings=shapes.Kind(_selection),
    kinds=shapes.list_of(shapes.one_of(*Kind).validate),
    node=shapes.IDENT,
    dry_run=shapes.BOOLEAN,
)


def _nodes_to_audit(call: Call, body: Json) -> list[str] | None:
    if body.get("node") is not None:
        return [call.find_node(body["node"]).uuid]
    if body.get("findings") is None:
        return None
    named = {shapes.canonical_uuid(str(item.get("node_uuid"))) for item in body["findings"]}
    # A leaked port may name a node that is not enrolled, which only the whole audit finds.
    leaks = any(item.get("kind") == Kind.LEAKED_PORT for item in body["findings"])
    return None if None in named or leaks else [uuid for uuid in named if uuid]


def repair(call: Call) -> Json:
    body = _REPAIR.parse({} if call.body is None else call.body)
    found = _audit(call, call.identity.project, _nodes_to_audit(call, body))
    missing: list[Json] = []
    if body.get("findings") is not None:
        asked = {item["id"]: item for item in body["findings"]}
        found = [each for each in found if asked.pop(each.id, None)]
        missing = [_no_longer_found(item) for item in asked.values()]
    if body.get("kinds") is not None:
        found = [each for each in found if each.kind in body["kinds"]]
    results = {each.id: _outcome(Result.SKIPPED, "It has no repair.") for each in found}
    by_node = defaultdict(list)
    for finding in found:
        if finding.repair:
            by_node[finding.node_uuid].append(finding)
    work = functools.partial(_repair_node, call, bool(body.get("dry_run")))
    with ThreadPoolExecutor(NODES_REPAIRED_AT_ONCE, "repair") as pool:
        for outcomes in pool.map(work, by_node.values()):
            results.update(outcomes)
    return {"findings": [*(each.as_json() | results[each.id] for each in found), *missing]}


def _outcome(result: Result, reason: str | None = None) -> Json:
    return {"result": result, "reason": reason}


def _no_longer_found(item: Json) -> Json:
    given = {key: item.get(key) for key in ("id", "kind", "vif", "node_uuid", "detail")}
    return given | {"repair": None} | _outcome(Result.RESOLVED, "The audit does not find it now.")


def _repair_node(call: Call, dry_run: bool, findings: list[Finding]) -> dict[str, Json]:
    node_uuid, ids = findings[0].node_uuid, [each.id for each in findings]
    begun, trouble = ids, None
    try:
        if call.identity.restricted:
            node = inventory.find(call.db, Node, "uuid", node_uuid)
            if node is None or not call.allowed("audit:repair", node):
                refusal = "The policy rule baremetal:audit:repair does not allow it on this node."
                return dict.fromkeys(ids, _outcome(Result.SKIPPED, refusal))
        if dry_run:
            return dict.fromkeys(ids, _outcome(Result.WOULD_REPAIR))
        try:
            begun = call.conductors.change(
                call.caller,
                lambda context: call.conductors.rpc.audit_repair(context, node_uuid, ids),
            )
        except errors.Error as error:
            trouble = str(error)
        return _verify(call, findings, begun, trouble)
    except errors.Error as error:
        return dict.fromkeys(ids, _outcome(Result.FAILED, trouble or str(error)))


def _verify(
    call: Call, findings: list[Finding], begun: list[str], trouble: str | None
) -> dict[str, Json]:
    """A repair counts only if the work has ended and a new audit no longer finds the fault."""
    node_uuid, results = findings[0].node_uuid, {}
    for finding in findings:
        record = attachments.by_vif(call.db, finding.subject)
        if record and record.node_uuid == node_uuid and not record.settled:
            results[finding.id] = _outcome(Result.PENDING, record.reason)
    ended = [each for each in findings if each.id not in results]
    left = {each.subject: each for each in _survey(call).batch([node_uuid])} if ended else {}
    for finding in ended:
        record = attachments.by_vif(call.db, finding.subject)
        if still := left.get(finding.subject):
            cause = record.reason if record and record.node_uuid == node_uuid else None
            results[finding.id] = _outcome(Result.FAILED, trouble or cause or still.detail)
        else:
            results[finding.id] = _outcome(
                Result.REPAIRED if finding.id in begun else Result.RESOLVED
            )
    return results
