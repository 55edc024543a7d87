"""Whether Neutron's notifier sends the events that it owes.

An event may reach any conductor, so each publishes two times with its heartbeat: when it last
got one, and when it made the last change whose event should have come by now.
"""

import collections
import threading

import cachetools

from ironic_vif.conf import CONF

MOST_WATCHED = 10_000


class NotifierWatch:
    """Times are on the database's clock."""

    def __init__(self) -> None:
        self.event_at: float | None = None
        self._lock = threading.Lock()
        self._sent_at = cachetools.LRUCache[str, float](MOST_WATCHED)
        self._owed = collections.deque[tuple[float, float]]()
        self._owed_since: float | None = None

    def bind_sent(self, port_id: str, now: float) -> None:
        with self._lock:
            self._sent_at[port_id] = now

    def saw_active(self, port_id: str, now: float) -> None:
        with self._lock:
            since = self._sent_at.pop(port_id, None)
        if since is not None:
            self.expect(since, now)

    def expect(self, since: float, now: float) -> None:
        """A change that began at `since` has happened, and Neutron owes an event for it."""
        # The conductor that gets the event tells of it only with its next heartbeat.
        due = now + CONF.neutron.event_timeout + CONF.conductor.lease_timeout / 2
        with self._lock:
            if len(self._owed) < MOST_WATCHED:
                self._owed.append((due, since))

    def owed_since(self, now: float) -> float | None:
        with self._lock:
            while self._owed and self._owed[0][0] <= now:
                self._owed_since = max(self._owed_since or 0, self._owed.popleft()[1])
            return self._owed_since
