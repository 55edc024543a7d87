"""A node's states, maintenance and validation."""

from ironic_vif.api.access import lookup
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request import versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.nodes import HARDWARE_INTERFACES
from ironic_vif.api.schemas.types import Schema, document, nullable
from ironic_vif.api.views import nodes as views
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.rpc.rpcapi import ConductorAPI

_VERB = fields.text(32)
_PROVISION = Schema(
    "ProvisionRequest",
    "The body",
    ("target",),
    target=_VERB,
    # Nova sends a config drive. It is dropped here, with the secrets in it.
    configdrive=fields.ANYTHING,
    rescue_password=fields.ANYTHING,
    runbook=fields.TEXT,
    disable_ramdisk=fields.BOOLEAN,
    **dict.fromkeys(("clean_steps", "deploy_steps", "service_steps"), fields.LIST),
)
_MAINTENANCE = Schema("MaintenanceRequest", "The body", reason=fields.PROSE)
_NOT_VALIDATED = [name for name in HARDWARE_INTERFACES if name != "vendor"]
_RESULT = document("ValidationResult", result=nullable(bool), reason=nullable(str))
_VALIDATION = document("Validation", **dict.fromkeys([*_NOT_VALIDATED, "network"], _RESULT))


class StatesController(Controller):
    @expose(views.STATES, rule="node:get_states")
    def get(self, context: RequestContext) -> Json:
        """Show a node's states."""
        return views.states(context, lookup.node(context))


class ProvisionController(Controller):
    @expose(
        status=202,
        rule="node:set_provision_state",
        query={"target": _VERB},
        body=_PROVISION,
        body_is_optional=True,
        location={202: "The node's states."},
        raises=[errors.Conflict, errors.NeutronRefused],
    )
    def put(self, context: RequestContext, body: Json | None) -> None:
        """Apply the network's part of one of Ironic's provision verbs.

        The verb is `target`, in the body or, if there is none, in the query.
        """
        asked = body or _PROVISION.validate(context.query)
        versions.require(context.minor, versions.VERBS, [asked["target"]])
        if asked.get("deploy_steps"):
            raise errors.NotSupported("ironic-vif deploys no images, so it runs no deploy steps.")
        node = lookup.node_ident(context)
        context.conductors.change(
            context.caller, ConductorAPI.provision, node, asked["target"], wait=False
        )
        context.set_location(f"nodes/{context.path['node']}/states")


class MaintenanceController(Controller):
    @expose(
        status=202,
        rule="node:set_maintenance",
        query=_MAINTENANCE.fields,
        body=_MAINTENANCE,
        body_is_optional=True,
    )
    def put(self, context: RequestContext, body: Json | None) -> None:
        """Put a node in maintenance, in which the NICs of a node in use can be changed."""
        self._set(context, True, (context.query if body is None else body).get("reason"))

    @expose(status=202, rule="node:clear_maintenance")
    def delete(self, context: RequestContext) -> None:
        """End a node's maintenance."""
        self._set(context, False, None)

    def _set(self, context: RequestContext, on: bool, reason: str | None) -> None:
        node = lookup.node_ident(context)
        context.conductors.change(
            context.caller, ConductorAPI.node_maintenance, node, on, reason, wait=False
        )


class ValidationController(Controller):
    @expose(_VALIDATION, rule="node:validate")
    def get(self, context: RequestContext) -> Json:
        """Tell whether a node could be put on the tenant network."""
        absent = {"result": None, "reason": "Not supported: ironic-vif handles only networking."}
        node = lookup.node_ident(context)
        result = context.conductors.call(context.caller, ConductorAPI.network_validate, node)
        return {**dict.fromkeys(_NOT_VALIDATED, absent), "network": result}
