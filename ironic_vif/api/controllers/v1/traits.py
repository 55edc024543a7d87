"""A node's traits."""

from ironic_vif.api.access import lookup
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import nodes as schemas
from ironic_vif.api.schemas.types import Schema
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.rpc.rpcapi import ConductorAPI

_TRAITS = Schema("Traits", "The body", ("traits",), traits=schemas.TRAITS)


class TraitsController(Controller):
    @expose(_TRAITS, rule="node:traits:list", too_old=errors.NotAcceptable)
    def get(self, context: RequestContext) -> Json:
        """List a node's traits."""
        return {"traits": lookup.node(context).traits}

    @expose(rule="node:traits:set", too_old=errors.MethodNotAllowed, body=_TRAITS)
    def put(self, context: RequestContext, body: Json) -> None:
        """Replace a node's traits."""
        self._set(context, body["traits"])

    @expose(rule="node:traits:delete")
    def delete(self, context: RequestContext) -> None:
        """Remove all of a node's traits."""
        self._set(context, [])

    def _set(self, context: RequestContext, traits: list[str]) -> None:
        node = lookup.node_ident(context)
        context.conductors.change(context.caller, ConductorAPI.traits_set, node, traits, wait=False)


class TraitController(Controller):
    @expose(rule="node:traits:set", too_old=errors.MethodNotAllowed, location={204: "The trait."})
    def put(self, context: RequestContext) -> None:
        """Add one trait to a node."""
        if context.has_body:
            raise errors.Invalid("Adding one trait takes no body.")
        trait, node = schemas.trait(context.path["trait"]), lookup.node_ident(context)
        context.conductors.change(context.caller, ConductorAPI.trait_add, node, trait, wait=False)
        context.set_location(f"nodes/{context.path['node']}/traits/{trait}")

    @expose(rule="node:traits:delete")
    def delete(self, context: RequestContext) -> None:
        """Remove one trait from a node."""
        node, trait = lookup.node_ident(context), context.path["trait"]
        context.conductors.change(
            context.caller, ConductorAPI.trait_remove, node, trait, wait=False
        )
