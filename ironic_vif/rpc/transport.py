"""A thin, typed face on oslo.messaging."""

import functools
import threading
from typing import Any

import oslo_messaging
from oslo_config import cfg
from oslo_messaging import transport as oslo_transport
from oslo_messaging.rpc import server as oslo_server

from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.records import Json

IN_PROCESS_URL = "inprocess:/"
CONDUCTOR_TOPIC = "ironic-vif.conductor"
API_TOPIC = "ironic-vif.api"
STOP_SECONDS = 20

CONF.register_opts(oslo_transport._transport_opts)
oslo_messaging.set_transport_defaults(control_exchange="ironic-vif")


def broker_is_configured() -> bool:
    location = CONF.get_location("transport_url")
    return location is not None and location.location is not cfg.Locations.opt_default


def _wake_consumers_less() -> None:
    """After each message they time out at 1, 2, 4 ... ms, only to acknowledge notifications.

    We consume none, and a message wakes them anyway. The timeouts cost 9% of the CPU.
    """
    from oslo_messaging._drivers import amqpdriver

    amqpdriver.ACK_REQUEUE_EVERY_SECONDS_MIN = 0.1


class _SameThreadServer(oslo_server.RPCServer):  # type: ignore[misc]
    """In one process the caller's thread would only wait, so it does the work itself."""

    def _on_incoming(self, incoming: Any) -> None:
        self._process_incoming(incoming)


class Server:
    def __init__(self, server: Any) -> None:
        self._server = server

    def start(self) -> None:
        """Blocks while the broker is away."""
        self._server.start()

    def stop(self) -> None:
        """Take no more messages and let those in hand end, but do not wait for a dead broker."""

        def stop() -> None:
            self._server.stop()
            self._server.wait()

        thread = threading.Thread(target=stop, daemon=True)
        thread.start()
        thread.join(STOP_SECONDS)


class Client:
    def __init__(self, client: Any) -> None:
        self._at = functools.cache(lambda version: client.prepare(version=version))

    def call(self, context: Json, method: str, version: str, arguments: Json) -> Json:
        try:
            reply: Json = self._at(version).call(context, method, **arguments)
        except oslo_messaging.MessagingException as failure:
            raise errors.OutcomeUnknown("No conductor answered.") from failure
        return reply

    def cast(self, method: str, version: str, arguments: Json) -> None:
        self._at(version).cast({}, method, **arguments)


class Transport:
    def __init__(self, *, in_process: bool) -> None:
        self.in_process = in_process
        if not in_process:
            _wake_consumers_less()
        self._transport = oslo_messaging.get_rpc_transport(
            CONF, IN_PROCESS_URL if in_process else None
        )

    def client(self, topic: str, *, fanout: bool = False) -> Client:
        target = oslo_messaging.Target(topic=topic, fanout=fanout)
        return Client(
            oslo_messaging.get_rpc_client(
                self._transport, target, timeout=CONF.rpc_call_timeout, retry=1
            )
        )

    def server(self, topic: str, endpoint: object) -> Server:
        return Server(
            oslo_messaging.get_rpc_server(
                self._transport,
                oslo_messaging.Target(topic=topic, server=CONF.host),
                [endpoint],
                server_cls=_SameThreadServer if self.in_process else oslo_server.RPCServer,
            )
        )
