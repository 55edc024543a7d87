"""The connection to the broker, or to the conductor in this process."""

import threading
from typing import Any

import oslo_messaging
from oslo_config import cfg
from oslo_messaging import opts
from oslo_messaging.rpc.server import RPCServer

from ironic_vif.conf import CONF
from ironic_vif.rpc.inprocess import SameThreadServer

IN_PROCESS_URL = "inprocess:/"
CONDUCTOR_TOPIC = "ironic-vif.conductor"
API_TOPIC = "ironic-vif.api"
# Nobody listens here, so a message only tests the broker.
_TEST_TOPIC = "ironic-vif.doctor"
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


class Transport:
    def __init__(self, *, in_process: bool) -> None:
        self.in_process = in_process
        self._transport = oslo_messaging.get_rpc_transport(
            CONF, IN_PROCESS_URL if in_process else None
        )

    def client(self, topic: str, version: str, *, fanout: bool = False) -> Any:
        target = oslo_messaging.Target(topic=topic, version=version, fanout=fanout)
        return oslo_messaging.get_rpc_client(
            self._transport, target, timeout=CONF.rpc_call_timeout, retry=1
        )

    def problem(self) -> str | None:
        """The library's words for why the broker takes no message. It may block."""
        target = oslo_messaging.Target(topic=_TEST_TOPIC, fanout=True)
        try:
            oslo_messaging.get_rpc_client(self._transport, target, retry=0).cast({}, "nothing")
        except Exception as failure:
            # The driver lets some errors of its AMQP library through.
            return str(failure)
        return None

    def server(self, topic: str, endpoint: object) -> Server:
        target = oslo_messaging.Target(topic=topic, server=CONF.host)
        kind = SameThreadServer if self.in_process else RPCServer
        return Server(
            oslo_messaging.get_rpc_server(self._transport, target, [endpoint], server_cls=kind)
        )
