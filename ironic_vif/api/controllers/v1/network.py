"""The network that a node should be on, and whether it is."""

from ironic_vif.api import fields, long_poll, lookup, os_network
from ironic_vif.api.context import RequestContext
from ironic_vif.api.controllers.base import Controller
from ironic_vif.api.expose import expose
from ironic_vif.api.schemas.network import NetworkSettings
from ironic_vif.api.types import PassThrough, array, document
from ironic_vif.api.views.vifs import Network
from ironic_vif.db import snapshot
from ironic_vif.model import errors
from ironic_vif.model.os_network import netplan, network_data
from ironic_vif.model.records import Json
from ironic_vif.model.states import SERVICE_TARGETS, NetworkState, Target, VifState
from ironic_vif.rpc.rpcapi import ConductorAPI

_FORMATS = {"network_data": network_data.render, "netplan": netplan.render}
_PARTS = dict.fromkeys(("links", "networks", "services"), array(fields.OBJECT))
_CONFIG = PassThrough(
    {"anyOf": [document("NetworkData", **_PARTS), document("Netplan", network=fields.OBJECT)]}
)


class ConfigController(Controller):
    @expose(
        _CONFIG,
        rule="node:network:get",
        query={
            "format": fields.one_of(*_FORMATS),
            "purpose": fields.one_of(Target.TENANT, *SERVICE_TARGETS),
        },
        raises=[errors.Conflict, errors.NeutronRefused],
    )
    def get(self, context: RequestContext) -> Json:
        """Show how the node's operating system must set up its NICs.

        It is made from the tenant's VIFs, whatever the target, unless `purpose` names a service
        network.
        """
        now = snapshot.load(context.db, lookup.node(context).uuid)
        devices = os_network.devices(now, context.query.get("purpose", Target.TENANT))
        return _FORMATS[context.query.get("format", "network_data")](devices)


class NetworkController(Controller):
    def __init__(self) -> None:
        super().__init__()
        self.config = ConfigController()

    @expose(
        Network,
        rule="node:network:get",
        query={
            "wait": fields.one_of(*NetworkState),
            "target": fields.one_of(*Target),
            "vifs": fields.whole_number(0),
            "timeout": fields.SECONDS,
        },
    )
    def get(self, context: RequestContext) -> Network:
        """Show a node's network, or wait until it has a state.

        With `target`, the wait is for that state at that target. With `vifs`, it also needs at
        least so many VIFs to be active. It ends early when the node fails, and at the timeout; so
        read the answer.
        """
        uuid, wanted = lookup.node(context).uuid, context.query.get("wait")
        if not wanted and context.query.keys() & {"target", "vifs"}:
            raise errors.Invalid("target and vifs are part of a wait, so they need wait too.")

        def check() -> tuple[bool, snapshot.Snapshot]:
            now = snapshot.load(context.db, uuid)
            state, target = now.node.network_state, now.node.network_target
            active = sum(a.state == VifState.ACTIVE and not a.temporary for a in now.attachments)
            reached = state == wanted and active >= context.query.get("vifs", 0)
            there = context.query.get("target", target) == target
            return there and (reached or state == NetworkState.FAILED), now

        now = long_poll.until(context, uuid, check) if wanted else check()[1]
        return Network.of(now)

    @expose(
        status=202,
        rule="node:network:set",
        body=NetworkSettings,
        location={202: "The node's network, on which a client can wait."},
        raises=[errors.Conflict, errors.NeutronRefused],
    )
    def put(self, context: RequestContext, body: NetworkSettings) -> None:
        """Move a node to another network."""
        node, settings = lookup.node_ident(context), body.given()
        context.conductors.change(
            context.caller, ConductorAPI.network_set, node, settings, wait=False
        )
        context.set_location(f"nodes/{context.path['node']}/network")
