"""The API for a WSGI server, as ironic_vif.wsgi:application.

IRONIC_VIF_CONFIG names the configuration file. Load this in each worker, after the
fork, as it starts threads.
"""

import os
import signal
import threading
from types import FrameType

from ironic_vif.api.waiting.waiters import Waiters
from ironic_vif.cmd import api, common
from ironic_vif.db.engine import Database


def _drain_on_sigterm(waiters: Waiters) -> None:
    """WSGI has no notice of a stop. A server that is written in Python has a handler to share."""
    theirs = signal.getsignal(signal.SIGTERM)
    if not callable(theirs) or threading.current_thread() is not threading.main_thread():
        return

    def stop(number: int, frame: FrameType | None) -> None:
        # The interrupted thread may hold the waiters' lock.
        threading.Thread(target=waiters.drain).start()
        theirs(number, frame)

    signal.signal(signal.SIGTERM, stop)


_config = os.environ.get("IRONIC_VIF_CONFIG")
common.configure(api.PROGRAM, [], [_config] if _config else None)
_waiters = Waiters()
application = api.build(Database(wait=False), _waiters)
_drain_on_sigterm(_waiters)
