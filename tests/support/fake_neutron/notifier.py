"""Posts events as Neutron does: in batches, once, with no replay."""

import threading
import time

from tests.support.http import Client

MAX_BATCH = 1000


class Notifier:
    def __init__(self, store):
        self.store = store
        self.delivered = self.lost = 0
        self._queued = 0
        self._pending = []
        self._changed = threading.Condition()
        self._client = None
        self._closed = False
        threading.Thread(target=self._run, daemon=True).start()

    def send(self, event):
        config = self.store.config
        if config["notify"] and config["events"]:
            with self._changed:
                self._pending.append(event)
                self._queued += 1
                self._changed.notify_all()

    def flush(self, timeout=5):
        """Wait until the events so far have been answered or lost."""
        with self._changed:
            goal = self._queued
            self._changed.wait_for(lambda: self.delivered + self.lost >= goal, timeout)

    def close(self):
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _run(self):
        while batch := self._next_batch():
            delivered = self._post(batch)
            with self._changed:
                if delivered:
                    self.delivered += len(batch)
                else:
                    self.lost += len(batch)
                self._changed.notify_all()
            time.sleep(self.store.config["batch_interval"])

    def _next_batch(self):
        with self._changed:
            self._changed.wait_for(lambda: self._pending or self._closed)
            batch = [] if self._closed else self._pending[:MAX_BATCH]
            del self._pending[:MAX_BATCH]
            return batch

    def _post(self, batch):
        config = self.store.config
        if not config["notify"]:
            return False
        if self._client is None or self._client.url != config["notify"]:
            self._client = Client(config["notify"], version="1.54", timeout=10)
        headers = {
            "OpenStack-API-Version": "baremetal 1.54",
            "X-Auth-Token": "notused",
            **config["notify_headers"],
        }
        try:
            reply = self._client.post("/v1/events", {"events": batch}, headers=headers)
        except OSError:
            return False
        return reply.status < 300
