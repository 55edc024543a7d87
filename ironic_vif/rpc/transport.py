"""A thin, typed face on oslo.messaging."""

import functools
import threading
from typing import Any

import oslo_messaging
from oslo_config import cfg
from oslo_messaging import opts
from oslo_messaging.rpc.server import RPCServer

from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.rpc.inprocess import SameThreadServer

IN_PROCESS_URL = "inprocess:/"
CONDUCTOR_TOPIC = "ironic-vif.conductor"
API_TOPIC = "ironic-vif.api"
_UNHEARD_TOPIC = "ironic-vif.doctor"
STOP_SECONDS = 20

oslo_messaging.set_transport_defaults(control_exchange="ironic-vif")


def register_options() -> None:
    """The library does so with the first transport, but they are checked and read before that."""
    for section, options in opts.list_opts():
        if section in (None, "oslo_messaging_notifications"):
            CONF.register_opts(options, section)


def broker_is_configured() -> bool:
    location = CONF.get_location("transport_url")
    return location is not None and location.location is not cfg.Locations.opt_default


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
        self._client = client
        self._at = functools.cache(lambda version: client.prepare(version=version))

    def to(self, host: str, timeout: float) -> "Client":
        return Client(self._client.prepare(server=host, timeout=timeout))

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

    def problem(self) -> str | None:
        """The library's words for why the broker takes no message. It may block."""
        target = oslo_messaging.Target(topic=_UNHEARD_TOPIC, fanout=True)
        try:
            oslo_messaging.get_rpc_client(self._transport, target, retry=0).cast({}, "nothing")
        except Exception as failure:
            # The driver lets some errors of its AMQP library through.
            return str(failure)
        return None

    def server(self, topic: str, endpoint: object) -> Server:
        return Server(
            oslo_messaging.get_rpc_server(
                self._transport,
                oslo_messaging.Target(topic=topic, server=CONF.host),
                [endpoint],
                server_cls=SameThreadServer if self.in_process else RPCServer,
            )
        )
