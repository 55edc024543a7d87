"""The configured switches, as their writers last found them."""

from collections.abc import Iterator

from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import Schema, array, document, quoted
from ironic_vif.api.views import switches as views
from ironic_vif.db import cluster, switch_settings, switches
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.db.queries import fleet
from ironic_vif.model import errors
from ironic_vif.model.port_refs import PortRef
from ironic_vif.model.records import Json, Switch
from ironic_vif.model.switches import UPLINKS
from ironic_vif.network import registry
from ironic_vif.switch import port_lifecycle
from ironic_vif.switch.placement import Switches

_PORT = Schema("PortToForget", "The body", port_id=fields.text(shortest=1))


class SwitchesController(Controller):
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
        # Before the switch, whose reading is then at least as new as the ports' answers.
        in_use = switches.ports(context.db, context.path["switch"])
        switch = _switch(context)
        ports = views.ports(switch, in_use, fleet.on_switch(context.db, switch.settings))
        return {**views.summary(switch, _writers(context)), "ports": ports}


class EnableController(Controller):
    @expose(rule="switch:update", raises=[errors.Conflict])
    def post(self, context: RequestContext) -> None:
        """Confirm that the device which now answers for a switch is its replacement.

        The ports of its nodes are then written to it, unless the database has just been restored.
        With no other device, nothing changes.
        """
        db, switch = context.db, _switch(context)
        if switch.other_device is None:
            return
        # After a restore, the device knows better than the database.
        ports = () if switch.restored else {UPLINKS, *_ports_of_nodes(context, switch)}
        try:
            switch_settings.replace_device(db, switch, ports)
        except ConstraintBroken:
            raise errors.Conflict("That device has become another switch's.") from None


class ForgetController(Controller):
    @expose(rule="switch:update", body=_PORT, raises=[errors.Conflict])
    def post(self, context: RequestContext, body: Json) -> None:
        """Take the operator's word for a port that the service cannot vouch for.

        Its stray VLANs are the operator's own. If it cannot be read, the VIFs that are leaving it
        are gone from it. With no port, a switch that is out since a restore has no stray VLAN.
        """
        db, switch = context.db, _switch(context)
        name = switch.settings.port_name(body.get("port_id") or "")
        port = switches.port(db, switch.name, name)
        is_unread = switch.reachable is False or not switch.seen(name)
        if port and is_unread and port.staying:
            raise errors.Conflict(
                f"VIF {next(iter(port.staying))} is still meant to be on that port. Detach it, "
                "or correct its NIC's link, and then forget the port."
            )
        awaited = port if is_unread else None
        if not (awaited or any(each.port_id == name for each in switches.strays(db, switch.name))):
            raise errors.Conflict(
                "There is nothing to forget: no VLAN is stray there, and no detach waits for it "
                "to be read."
            )
        if awaited:
            port_lifecycle.fire(awaited, port_lifecycle.Trigger.FORGET)
        switches.forget(db, PortRef(switch.name, name), awaited)


def _ports_of_nodes(context: RequestContext, switch: Switch) -> Iterator[str]:
    yield from (port.port_id for port in switches.ports(context.db, switch.name))
    only, driving = Switches([switch.settings]), registry.that_drive_switches()
    for each in fleet.on_switch(context.db, switch.settings):
        if each.node.managed and each.node.network_interface in driving:
            refs = (only.of_nic(port, each.portgroups) for port in each.ports)
            yield from (ref.port_id for ref in refs if ref)


def _switch(context: RequestContext) -> Switch:
    name = context.path["switch"]
    switch = switches.named(context.db, [name]).get(name)
    if switch is None:
        raise errors.NotFound(f"Switch {quoted([name])} could not be found.")
    return switch


def _writers(context: RequestContext) -> set[str]:
    return {each.uuid for each in cluster.alive(context.db)}
