"""Create and change many nodes with their NICs in one request."""

from ironic_vif.api.changes import inventory as changes
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request import versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.inventory import IMPORT
from ironic_vif.api.schemas.types import array, document, enum, nullable
from ironic_vif.api.views.vifs import SWITCH_PORT, switch_ports
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.rpc.rpcapi import ConductorAPI

MOST_NODES = 500
MOST_NICS = 5000

_CHANGE = document(
    "ImportChange",
    place=int,
    node=str,
    kind=enum("node", "portgroup", "port"),
    name=str,
    field=nullable(str),
    old=fields.ANYTHING,
    new=fields.ANYTHING,
)
_RESULT = document(
    "ImportResult",
    counts={"type": "object", "additionalProperties": int},
    problems=array(document("ImportProblem", place=array({"anyOf": [int, str]}), message=str)),
    changes=array(_CHANGE),
    kept=array(_CHANGE),
    interrupted=array(
        document(
            "InterruptedNode", place=int, uuid=str, name=nullable(str), links=array(SWITCH_PORT)
        )
    ),
)


class InventoryController(Controller):
    @expose(
        _RESULT,
        rule="inventory:import",
        query={"dry_run": fields.BOOLEAN, "interrupt": fields.BOOLEAN},
        body=IMPORT,
        raises=[errors.Conflict, errors.NeutronRefused],
    )
    def post(self, context: RequestContext, body: Json) -> Json:
        """Import many nodes with their NICs, all or none.

        It deletes nothing, and a field that is left out stays. A dry run lists every problem.
        It interrupts no node's traffic without `interrupt=true`; a dry run lists those nodes.
        """
        context.minor = versions.MAXIMUM
        if len(body["nodes"]) > MOST_NODES:
            raise errors.TooLarge(f"A request holds at most {MOST_NODES} nodes.")
        reader = changes.EntryReader(context)
        entries = [entry for pair in enumerate(body["nodes"]) if (entry := reader.node(*pair))]
        if sum(len(entry["ports"]) + len(entry["portgroups"]) for entry in entries) > MOST_NICS:
            raise errors.TooLarge(f"A request holds at most {MOST_NICS} ports and portgroups.")
        dry_run = bool(context.query.get("dry_run") or reader.problems)
        defaults = changes.defaults(context, body.get("defaults") or {})
        request: Json = {"nodes": entries, "defaults": defaults, "dry_run": dry_run}
        request["interrupt"] = context.query.get("interrupt", dry_run)
        result = context.conductors.call(
            context.caller, ConductorAPI.inventory_import, request, writes=not dry_run
        )
        problems = [*reader.problems, *result["problems"]]
        live = [{**e, "links": switch_ports(e["links"])} for e in result["interrupted"]]
        if problems and not context.query.get("dry_run"):
            if len(problems) == len(live) and not request["interrupt"]:
                names = ", ".join(each["name"] or each["uuid"] for each in live)
                raise errors.Invalid(
                    f"This would interrupt the traffic of {names}, which needs interrupt=true."
                )
            place = "/".join(map(str, problems[0]["place"]))
            raise errors.Invalid(
                f"nodes/{place}: {problems[0]['message']} A dry run lists all problems."
            )
        values = {key: result[key] for key in ("changes", "kept")}
        return {"counts": result["counts"], "problems": problems, **values, "interrupted": live}
