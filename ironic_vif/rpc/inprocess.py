"""An oslo.messaging driver for an API and a conductor in one process: inprocess://.

The stock fake driver polls, at 50 ms a call. This one hands each message straight to the
listener, through JSON, so that the same values pass and fail as through a broker.

oslo.messaging has no public base for a driver, nor a public way to choose a server's thread.
This module holds every private name of it that we use.
"""

import json
from concurrent.futures import Future
from typing import Any

import oslo_messaging
from oslo_messaging._drivers import base
from oslo_messaging.rpc.server import RPCServer


class _Message(base.RpcIncomingMessage):  # type: ignore[misc]
    def __init__(self, context: Any, message: Any) -> None:
        super().__init__(*json.loads(json.dumps([context, message])), msg_id="")
        self.answer: Future[Any] = Future()

    def reply(self, reply: Any = None, failure: Any = None) -> None:
        if failure:
            self.answer.set_exception(failure[1])
        else:
            self.answer.set_result(json.loads(json.dumps(reply)))

    def requeue(self) -> None:
        raise NotImplementedError

    def heartbeat(self) -> None:
        pass


class _Listener(base.Listener):  # type: ignore[misc]
    def cleanup(self) -> None:
        pass


class InProcessDriver(base.BaseDriver):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._listeners: dict[str, _Listener] = {}

    def listen(self, target: Any, batch_size: int, batch_timeout: float | None) -> _Listener:
        listener = self._listeners[target.topic] = _Listener(batch_size, batch_timeout)
        return listener

    def send(
        self,
        target: Any,
        ctxt: Any,
        message: Any,
        wait_for_reply: bool | None = None,
        timeout: float | None = None,
        **options: Any,
    ) -> Any:
        listener = self._listeners.get(target.topic)
        deliver = listener and listener.on_incoming_callback
        if not deliver:
            raise oslo_messaging.MessageDeliveryFailure(f"Nothing listens on {target.topic}")
        incoming = _Message(ctxt, message)
        deliver([incoming])
        return incoming.answer.result(timeout) if wait_for_reply else None

    def send_notification(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("Set [oslo_messaging_notifications] transport_url to a broker")

    def listen_for_notifications(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError

    def cleanup(self) -> None:
        self._listeners.clear()


class SameThreadServer(RPCServer):  # type: ignore[misc]
    """In one process the caller's thread would only wait, so it does the work itself."""

    def _on_incoming(self, incoming: Any) -> None:
        self._process_incoming(incoming)
