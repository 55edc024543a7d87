"""Conductors tell every API process which nodes have changed.

They also send an empty message each second, so silence tells an API that the broker or every
conductor is down, and it can refuse at once instead of blocking in a call.
"""

import threading
import time
from collections.abc import Callable

import oslo_messaging
from oslo_log import log

from ironic_vif.model.records import Json
from ironic_vif.rpc.transport import API_TOPIC, Transport

LOG = log.getLogger(__name__)

VERSION = "1.0"
HEARTBEAT_SECONDS = 1.0
SILENCE_SECONDS = 5.0
# Changes are gathered to share a message, and for longer the more nodes are changing.
GATHER_SECONDS_EACH = 0.025
MOST_GATHER_SECONDS = 0.08


class Announcer:
    def __init__(self, transport: Transport) -> None:
        self._apis = transport.client(API_TOPIC, VERSION, fanout=True)
        self._lock = threading.Lock()
        self._changed: set[str] = set()
        self._wake = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, name="announcer", daemon=True).start()

    def announce(self, node_uuid: str) -> None:
        with self._lock:
            self._changed.add(node_uuid)
        self._wake.set()

    def _run(self) -> None:
        while True:
            self._wake.clear()
            with self._lock:
                nodes, self._changed = list(self._changed), set()
            try:
                self._apis.cast({}, "changed", nodes=nodes)
            except Exception as failure:
                # Waiters also poll, so a lost announcement only delays them.
                LOG.warning("Could not reach the API processes: %s", failure)
                time.sleep(HEARTBEAT_SECONDS)
            time.sleep(min(len(nodes) * GATHER_SECONDS_EACH, MOST_GATHER_SECONDS))
            self._wake.wait(HEARTBEAT_SECONDS)


class Listener:
    target = oslo_messaging.Target(version=VERSION)

    def __init__(self, transport: Transport, on_change: Callable[[str], None]) -> None:
        self._on_change = on_change
        self._heard = threading.Event()
        self._heard_at = time.monotonic()
        self._server = transport.server(API_TOPIC, self)

    def start(self) -> None:
        # In the background, as the API must answer version discovery without a broker.
        threading.Thread(target=self._server.start, name="listener", daemon=True).start()

    def changed(self, context: Json, nodes: list[str]) -> None:
        """The RPC method that an Announcer casts to."""
        self._heard_at = time.monotonic()
        self._heard.set()
        for node_uuid in nodes:
            self._on_change(node_uuid)

    def hears_a_conductor(self) -> bool:
        """Just after start, this waits for the first announcement."""
        left = self._heard_at + SILENCE_SECONDS - time.monotonic()
        return left > 0 and self._heard.wait(left)
