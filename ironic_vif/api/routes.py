"""Every route. To add one, add its line here and its rule in policy.py."""

from ironic_vif.api.v1 import (
    audit,
    chassis,
    cluster,
    discovery,
    events,
    fleet,
    history,
    inventory,
    monitoring,
    network,
    node_states,
    nodes,
    page,
    portgroups,
    ports,
    traits,
    vifs,
)
from ironic_vif.api.web.routing import ANY_VERSION, PUBLIC, Route
from ironic_vif.model.errors import MethodNotAllowed, NotAcceptable


def _lists(kind: str) -> tuple[str, ...]:
    return f"{kind}:list_all", f"{kind}:list"


def _or_own(rule: str) -> tuple[str, ...]:
    return rule, f"{rule}:self_owned_node"


_NODE = "/v1/nodes/{node}"
_PORT = "/v1/ports/{port}"
_GROUP = "/v1/portgroups/{portgroup}"
_CHASSIS = "/v1/chassis/{chassis}"

ROUTES = [
    Route("GET", "/", discovery.root, ANY_VERSION, PUBLIC),
    Route("GET", "/v1", discovery.v1, ANY_VERSION, PUBLIC),
    Route("GET", "/healthcheck", monitoring.health, ANY_VERSION, PUBLIC, produces=None),
    Route("GET", "/metrics", monitoring.metrics, ANY_VERSION, "metrics:get", produces=None),
    Route("GET", "/ui", page.show, ANY_VERSION, PUBLIC, produces=None),
    Route("GET", "/ui/{file}", page.show, ANY_VERSION, PUBLIC, produces=None),
    Route("GET", "/v1/nodes", nodes.index, 1, _lists("node")),
    Route("GET", "/v1/nodes/detail", nodes.index, 1, _lists("node")),
    Route("POST", "/v1/nodes", nodes.create, 1, _or_own("node:create")),
    Route("GET", _NODE, nodes.show, 1, "node:get"),
    # Each field that a patch touches has a further rule.
    Route("PATCH", _NODE, nodes.update, 1, "node:get"),
    Route("DELETE", _NODE, nodes.delete, 1, _or_own("node:delete")),
    Route("GET", f"{_NODE}/children", nodes.children, 83, _lists("node")),
    Route("GET", f"{_NODE}/states", node_states.show, 1, "node:get_states"),
    Route("PUT", f"{_NODE}/states/provision", node_states.provision, 1, "node:set_provision_state"),
    Route("PUT", f"{_NODE}/maintenance", node_states.set_maintenance, 1, "node:set_maintenance"),
    Route(
        "DELETE", f"{_NODE}/maintenance", node_states.clear_maintenance, 1, "node:clear_maintenance"
    ),
    Route("GET", f"{_NODE}/validate", node_states.validate, 1, "node:validate"),
    Route("GET", f"{_NODE}/traits", traits.index, 37, "node:traits:list", NotAcceptable),
    Route("PUT", f"{_NODE}/traits", traits.replace, 37, "node:traits:set", MethodNotAllowed),
    Route("PUT", f"{_NODE}/traits/{{trait}}", traits.add, 37, "node:traits:set", MethodNotAllowed),
    Route("DELETE", f"{_NODE}/traits", traits.clear, 37, "node:traits:delete"),
    Route("DELETE", f"{_NODE}/traits/{{trait}}", traits.remove, 37, "node:traits:delete"),
    Route("GET", f"{_NODE}/vifs", vifs.of_node, 28, "node:vif:list"),
    Route("POST", f"{_NODE}/vifs", vifs.attach, 28, "node:vif:attach"),
    Route("DELETE", f"{_NODE}/vifs", vifs.detach, 28, "node:vif:detach"),
    Route("DELETE", f"{_NODE}/vifs/{{vif}}", vifs.detach, 28, "node:vif:detach"),
    Route("GET", "/v1/vifs", vifs.index, ANY_VERSION, _lists("vif")),
    Route("GET", "/v1/vifs/{vif}", vifs.show, ANY_VERSION, "node:vif:list"),
    Route("GET", f"{_NODE}/network", network.show, ANY_VERSION, "node:network:get"),
    Route("PUT", f"{_NODE}/network", network.update, ANY_VERSION, "node:network:set"),
    Route("POST", "/v1/events", events.post, 54, "events:post"),
    Route("GET", "/v1/history", history.search, ANY_VERSION, _lists("history")),
    Route("GET", f"{_NODE}/history", history.of_node, 78, "node:history:get"),
    Route("GET", f"{_NODE}/history/{{entry}}", history.show, 78, "node:history:get"),
    Route("GET", "/v1/audit", audit.show, ANY_VERSION, _lists("audit")),
    Route("POST", "/v1/audit/repair", audit.repair, ANY_VERSION, "audit:repair"),
    Route("GET", "/v1/fleet", fleet.index, ANY_VERSION, _lists("node")),
    Route("POST", "/v1/inventory", inventory.post, ANY_VERSION, "inventory:import"),
    Route("GET", "/v1/ports", ports.index, 1, _lists("port")),
    Route("GET", "/v1/ports/detail", ports.index, 1, _lists("port")),
    Route("GET", f"{_NODE}/ports", ports.index, 1, _lists("port")),
    Route("GET", f"{_NODE}/ports/detail", ports.index, 1, _lists("port")),
    Route("GET", f"{_GROUP}/ports", ports.index, 24, _lists("port")),
    Route("GET", f"{_GROUP}/ports/detail", ports.index, 24, _lists("port")),
    Route("POST", "/v1/ports", ports.create, 1, "port:create"),
    Route("GET", _PORT, ports.show, 1, "port:get"),
    Route("PATCH", _PORT, ports.update, 1, "port:update"),
    Route("DELETE", _PORT, ports.delete, 1, "port:delete"),
    Route("GET", "/v1/portgroups", portgroups.index, 23, _lists("portgroup")),
    Route("GET", "/v1/portgroups/detail", portgroups.index, 23, _lists("portgroup")),
    Route("GET", f"{_NODE}/portgroups", portgroups.index, 24, _lists("portgroup")),
    Route("GET", f"{_NODE}/portgroups/detail", portgroups.index, 24, _lists("portgroup")),
    Route("POST", "/v1/portgroups", portgroups.create, 23, "portgroup:create"),
    Route("GET", _GROUP, portgroups.show, 23, "portgroup:get"),
    Route("PATCH", _GROUP, portgroups.update, 23, "portgroup:update"),
    Route("DELETE", _GROUP, portgroups.delete, 23, "portgroup:delete"),
    Route("GET", "/v1/chassis", chassis.index, 1, "chassis:get"),
    Route("GET", "/v1/chassis/detail", chassis.index, 1, "chassis:get"),
    Route("POST", "/v1/chassis", chassis.create, 1, "chassis:create"),
    Route("GET", _CHASSIS, chassis.show, 1, "chassis:get"),
    Route("PATCH", _CHASSIS, chassis.update, 1, "chassis:update"),
    Route("DELETE", _CHASSIS, chassis.delete, 1, "chassis:delete"),
    Route("GET", f"{_CHASSIS}/nodes", nodes.index, 1, _lists("node")),
    Route("GET", f"{_CHASSIS}/nodes/detail", nodes.index, 1, _lists("node")),
    Route("GET", "/v1/conductors", cluster.conductors, 49, "conductor:get"),
    Route("GET", "/v1/conductors/{hostname}", cluster.conductor, 49, "conductor:get"),
    Route("GET", "/v1/shards", cluster.shards, 82, "shards:get"),
]
