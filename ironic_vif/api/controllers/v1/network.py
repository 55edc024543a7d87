"""The network that a node should be on, and whether it is."""

from ironic_vif.api import authorization, fields, long_poll, lookup
from ironic_vif.api.context import RequestContext
from ironic_vif.api.controllers.base import Controller
from ironic_vif.api.expose import expose
from ironic_vif.api.schemas.network import NetworkSettings
from ironic_vif.api.views.vifs import Network
from ironic_vif.db import snapshot
from ironic_vif.model import errors
from ironic_vif.model.states import (
    NetworkState,
)
from ironic_vif.rpc.rpcapi import ConductorAPI


class NetworkController(Controller):
    @expose(
        Network,
        rule="node:network:get",
        query={"wait": fields.one_of(*NetworkState), "timeout": fields.SECONDS},
    )
    def get(self, context: RequestContext) -> Network:
        """Show a node's network, or wait until it has a state.

        A wait also ends when the node fails, and at the timeout; so read `state`.
        """
        uuid, wanted = lookup.node(context).uuid, context.query.get("wait")

        def check() -> tuple[bool, snapshot.Snapshot]:
            now = snapshot.load(context.db, uuid)
            return now.node.network_state in (wanted, NetworkState.FAILED), now

        now = long_poll.until(context, uuid, check) if wanted else check()[1]
        # The node may have changed hands during a long wait.
        authorization.require(context, context.route.rules, now.node)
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
        settings = body.given()
        # These write records unchecked against Neutron, or stop a node from being unbound.
        if context.identity.restricted and settings.keys() & {"managed", "vifs"}:
            authorization.require(context, "node:network:set_managed", lookup.node(context))
        node = lookup.node_ident(context)
        context.conductors.change(
            context.caller, ConductorAPI.network_set, node, settings, wait=False
        )
        context.set_location(f"nodes/{context.path['node']}/network")
