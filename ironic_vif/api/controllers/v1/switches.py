"""The configured switches, as their writers last found them."""

from ironic_vif.api import fields
from ironic_vif.api.context import RequestContext
from ironic_vif.api.controllers.base import Controller
from ironic_vif.api.expose import expose
from ironic_vif.api.types import array, document, quoted
from ironic_vif.api.views import switches as views
from ironic_vif.db import cluster, switches
from ironic_vif.db.queries import fleet, paging
from ironic_vif.model import errors
from ironic_vif.model.records import Json

MOST_NODES = 4096


class SwitchesController(Controller):
    def __init__(self) -> None:
        super().__init__(variable=("switch", SwitchController()))

    @expose(
        document("Switches", switches=array(views.SWITCH)),
        rule="switch:get",
        query={"reachable": fields.BOOLEAN},
    )
    def get(self, context: RequestContext) -> Json:
        """List the switches that have a section in the configuration."""
        alive, wanted = _writers(context), context.query.get("reachable")
        found = (views.summary(each, alive) for each in switches.every(context.db, wanted))
        return {"switches": [each for each in found if wanted in (None, each["reachable"])]}


class SwitchController(Controller):
    @expose(views.SWITCH_WITH_PORTS, rule="switch:get")
    def get(self, context: RequestContext) -> Json:
        """Show a switch, with its uplinks and the ports that NICs name.

        `wanted` is null where nothing is asked of a port, and `seen` where it was not read.
        """
        db, name = context.db, context.path["switch"]
        # Before the switch, whose reading is then at least as new as the ports' answers.
        in_use = switches.ports(db, name) if name else []
        switch = switches.named(db, [name]).get(name)
        if switch is None:
            raise errors.NotFound(f"Switch {quoted([name])} could not be found.")
        nodes = {
            found.snapshot.node.uuid: found.snapshot
            for key in filter(None, (name, switch.settings.mac_address))
            for found in fleet.page(
                db, None, fleet.FleetFilter(switch=key), paging.Page(MOST_NODES)
            )
        }
        ports = views.ports(switch, in_use, nodes.values())
        return {**views.summary(switch, _writers(context)), "ports": ports}


def _writers(context: RequestContext) -> set[str]:
    return {each.uuid for each in cluster.alive(context.db)}
