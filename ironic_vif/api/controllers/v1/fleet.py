"""Every node's network at a glance, and a search by whatever an operator has in hand."""

from ironic_vif.api import authorization, fields, paging
from ironic_vif.api.context import RequestContext
from ironic_vif.api.controllers.base import Controller
from ironic_vif.api.expose import expose
from ironic_vif.api.types import array, document, enum, nullable
from ironic_vif.db.queries import fleet, nodes, vifs
from ironic_vif.model import addresses, errors
from ironic_vif.model.records import Json, Node
from ironic_vif.model.states import NetworkState, Target, VifState

MOST_WORDS = 6

_NODE = document(
    "FleetNode",
    uuid=str,
    name=nullable(str),
    target=enum(*Target),
    state=enum(*NetworkState),
    reason=nullable(str),
    managed=bool,
)
_COUNTS = document(
    "FleetCounts",
    nodes=document(None, **{state.value: int for state in NetworkState}),
    vifs=document(None, **{state.value: int for state in VifState}),
)


class FleetController(Controller):
    @expose(
        document("FleetPage", ["next", "counts"], nodes=array(_NODE), next=str, counts=_COUNTS),
        rule=authorization.list_rules("node"),
        query={
            "limit": paging.LIMIT,
            "marker": fields.UUID,
            "find": fields.TEXT,
            "state": fields.one_of(*NetworkState),
            "vif_state": fields.one_of(*VifState),
            "counts": fields.BOOLEAN,
        },
    )
    def get(self, context: RequestContext) -> Json:
        """Search the fleet.

        `find` takes names, ids, MAC addresses and switch ports. Each word must match.
        """
        query, project = context.query, authorization.listed_project(context)
        wanted = fleet.FleetFilter(
            _words(query.get("find", "")), query.get("state"), query.get("vif_state")
        )
        found = fleet.page(context.db, project, wanted, paging.requested(context))
        page = {
            "nodes": list(map(_item, found)),
            **paging.next_link(context, [node.uuid for node in found]),
        }
        return {**page, "counts": _counts(context, project)} if query.get("counts") else page


def _words(text: str) -> list[str]:
    words = [text.strip()] if addresses.parse_mac(text) else text.split()
    if len(words) > MOST_WORDS:
        raise errors.Invalid(f"find takes at most {MOST_WORDS} words.")
    return words


def _item(node: Node) -> Json:
    return {
        "uuid": node.uuid,
        "name": node.name,
        "target": node.network_target,
        "state": node.network_state,
        "reason": node.network_reason,
        "managed": node.managed,
    }


def _counts(context: RequestContext, project: str | None) -> Json:
    by_network = nodes.count_by_network_state(context.db, project)
    by_vif = vifs.count_by_state(context.db, project, Target.TENANT.value)
    return {
        "nodes": {state: by_network.get(state, 0) for state in NetworkState},
        "vifs": {state: by_vif.get(state, 0) for state in VifState},
    }
