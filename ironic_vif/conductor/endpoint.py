"""The conductor's RPC methods: one for each operation, one for events and one for imports."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from oslo_log import log

from ironic_vif.conductor import importing
from ironic_vif.conductor.admission import Admission, Request
from ironic_vif.conductor.dispatcher import Dispatcher
from ironic_vif.conductor.events import EventContext, EventRouter
from ironic_vif.conductor.operation import OPERATIONS, Operation
from ironic_vif.conductor.workers import log_as
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.network.task import Services, Task
from ironic_vif.rpc import messages
from ironic_vif.rpc.transport import ENDPOINT_TARGET

LOG = log.getLogger(__name__)

_OPERATION_MODULES = ("inventory", "provision", "repair", "targets", "vifs")


class Endpoint:
    target = ENDPOINT_TARGET

    def __init__(self, services: Services, admission: Admission, dispatcher: Dispatcher) -> None:
        self._services = services
        self._admission = admission
        self._dispatcher = dispatcher
        self._router = EventRouter()
        for module in _OPERATION_MODULES:
            importlib.import_module(f"{__package__}.{module}")
        for name, operation in OPERATIONS.items():
            setattr(self, name, functools.partial(self._operate, operation))

    def _operate(self, operation: Operation, context: Json, node: str, arguments: Json) -> Json:
        caller, deadline = messages.read_context(context)
        log_as(caller)
        vif_id = arguments.get("vif_id") or arguments.get("vif", {}).get("id")
        run = functools.partial(operation.function, **arguments)
        request = Request(caller, node, deadline, run, vif_id)

        def work() -> tuple[Any, list[messages.Pending]]:
            if operation.writes:
                return self._admission.admit(request)
            return run(self._admission.load(request)), []

        return {**_answer(work), "node": request.node_uuid}

    def events(self, context: Json, events: list[Any]) -> Json:
        caller, deadline = messages.read_context(context)
        log_as(caller)

        def change_node(ident: str, change: Callable[[Task], None]) -> object:
            return self._admission.admit(Request(caller, ident, deadline, change))

        event_context = EventContext(caller, self._services.db, change_node, self._dispatcher.hint)
        return _answer(lambda: (self._router.route(event_context, events), []))

    def inventory_import(self, context: Json, request: Json) -> Json:
        caller, deadline = messages.read_context(context)
        log_as(caller)
        return _answer(lambda: (importing.run(self._services, caller, deadline, request), []))


def _answer(work: Callable[[], tuple[Any, list[messages.Pending]]]) -> Json:
    """Errors travel as data: an exception would gain a traceback on its way through a broker."""
    try:
        result, pending = work()
    except errors.Error as error:
        return messages.failure(error)
    except Exception:
        LOG.exception("A request failed")
        return messages.failure(errors.Error("The conductor failed; its log has the cause."))
    return {"result": result, "pending": pending}
