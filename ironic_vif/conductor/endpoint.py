"""The conductor's RPC methods. They mirror rpc/rpcapi.py, one for one.

A method on a node takes its values in `arguments`, and names the policy rule that it needs there.
"""

from collections.abc import Callable
from typing import Any

import oslo_messaging
from oslo_log import log

from ironic_vif.conductor import rehearsal
from ironic_vif.conductor.admission import Admission, Request
from ironic_vif.conductor.callers import log_as
from ironic_vif.conductor.dispatcher import Dispatcher
from ironic_vif.conductor.events import REPORT, EventContext, EventRouter
from ironic_vif.conductor.operations import bulk, network, nics, nodes, provision, repair, vifs
from ironic_vif.doctor import events as probe
from ironic_vif.model import errors
from ironic_vif.model.checks import Check
from ironic_vif.model.records import Json
from ironic_vif.network.task import Services, Task
from ironic_vif.policy.access import Rules
from ironic_vif.rpc import rpcapi
from ironic_vif.rpc.messages import Context, Reply

LOG = log.getLogger(__name__)


class Endpoint:
    target = oslo_messaging.Target(version=rpcapi.VERSION)

    def __init__(
        self,
        services: Services,
        admission: Admission,
        dispatcher: Dispatcher,
        examine: Callable[[], list[Check]],
    ) -> None:
        self._examine = examine
        self._services = services
        self._admission = admission
        self._dispatcher = dispatcher
        self._router = EventRouter()

    def vif_attach(self, context: Json, node: str, arguments: Json) -> Json:
        vif_id = arguments["vif"]["id"]
        return self._change(context, node, "node:vif:attach", vifs.vif_attach, arguments, vif_id)

    def vif_detach(self, context: Json, node: str, arguments: Json) -> Json:
        vif_id = arguments["vif_id"]
        return self._change(context, node, "node:vif:detach", vifs.vif_detach, arguments, vif_id)

    def vif_list(self, context: Json, node: str, arguments: Json) -> Json:
        return self._read(context, node, "node:vif:list", vifs.vif_list, arguments)

    def vif_dry_run(self, context: Json, node: str, arguments: Json) -> Json:
        return self._read(context, node, "node:vif:attach", vifs.vif_dry_run, arguments)

    def network_set(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, network.RULE, network.network_set, arguments)

    def network_dry_run(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(
            context, node, network.RULE, network.network_set, arguments, dry_run=True
        )

    def networks_dry_run(self, context: Json, requests: list[Json]) -> Json:
        services = self._services
        return _answer(
            context, lambda asked: Reply(rehearsal.run(services, asked.caller, requests))
        )

    def network_validate(self, context: Json, node: str, arguments: Json) -> Json:
        return self._read(context, node, "node:validate", network.network_validate, arguments)

    def provision(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(
            context, node, "node:set_provision_state", provision.provision, arguments
        )

    def audit_repair(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, "audit:repair", repair.audit_repair, arguments)

    def node_update(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, "node:get", nodes.node_patch, arguments)

    def node_maintenance(self, context: Json, node: str, arguments: Json) -> Json:
        rules = "node:set_maintenance" if arguments["on"] else "node:clear_maintenance"
        return self._change(context, node, rules, nodes.node_maintenance, arguments)

    def node_delete(self, context: Json, node: str, arguments: Json) -> Json:
        rules = "node:delete", "node:delete:self_owned_node"
        return self._change(context, node, rules, nodes.node_delete, arguments)

    def traits_set(self, context: Json, node: str, arguments: Json) -> Json:
        rules = (
            "node:traits:set" if arguments["traits"] else ("node:traits:delete", "node:traits:set")
        )
        return self._change(context, node, rules, nodes.traits_set, arguments)

    def trait_add(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, "node:traits:set", nodes.trait_add, arguments)

    def trait_remove(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, "node:traits:delete", nodes.trait_remove, arguments)

    def port_create(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, "port:create", nics.port_create, arguments)

    def port_update(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, "port:update", nics.port_update, arguments)

    def port_delete(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, "port:delete", nics.port_delete, arguments)

    def portgroup_create(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, "portgroup:create", nics.portgroup_create, arguments)

    def portgroup_update(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, "portgroup:update", nics.portgroup_update, arguments)

    def portgroup_delete(self, context: Json, node: str, arguments: Json) -> Json:
        return self._change(context, node, "portgroup:delete", nics.portgroup_delete, arguments)

    def events(self, context: Json, events: list[Any]) -> Json:
        def route(asked: Context) -> Reply[Any]:
            def change_node(ident: str, change: Callable[[Task], None]) -> object:
                return self._admission.admit(Request(asked, ident, REPORT, change)).unwrap()

            event_context = EventContext(
                asked.caller,
                self._services.db,
                change_node,
                self._dispatcher.hint,
                self._note_event,
            )
            return Reply(self._router.route(event_context, events))

        return _answer(context, route)

    def _note_event(self) -> None:
        if neutron := self._services.neutron:
            neutron.notifier.event_at = self._services.db.now()

    def doctor(self, context: Json) -> Json:
        return _answer(context, lambda _: Reply(self._examine()))

    def probe_events(self, context: Json) -> Json:
        services = self._services
        return _answer(context, lambda _: Reply(probe.provoke(services.db, services.neutron)))

    def inventory_import(self, context: Json, request: Json) -> Json:
        return _answer(context, lambda asked: Reply(bulk.run(self._services, asked, request)))

    def _change(
        self,
        context: Json,
        node: str,
        rules: Rules,
        operation: Callable[..., Any],
        arguments: Json,
        vif_id: str | None = None,
        *,
        dry_run: bool = False,
    ) -> Json:
        def admit(asked: Context) -> Reply[Any]:
            request = Request(asked, node, rules, lambda task: operation(task, **arguments), vif_id)
            request.dry_run = dry_run
            return self._admission.admit(request)

        return _answer(context, admit)

    def _read(
        self, context: Json, node: str, rules: Rules, operation: Callable[..., Any], arguments: Json
    ) -> Json:
        def read(asked: Context) -> Reply[Any]:
            task = self._admission.load(node, asked.caller, rules)
            return Reply(operation(task, **arguments), node=task.node.uuid)

        return _answer(context, read)


def _answer(context: Json, work: Callable[[Context], Reply[Any]]) -> Json:
    """Errors travel as data: an exception would gain a traceback on its way through a broker."""
    asked = Context.from_json(context)
    log_as(asked.caller)
    try:
        reply = work(asked)
    except errors.Error as error:
        reply = Reply(error=error)
    except Exception:
        LOG.exception("A request failed")
        reply = Reply(error=errors.Error("The conductor failed; its log has the cause."))
    return reply.as_json()
