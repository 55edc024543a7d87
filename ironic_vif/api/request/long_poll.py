"""GETs that wait for a change."""

import select
from collections.abc import Callable
from typing import TypeVar

from ironic_vif.api.request.context import RequestContext
from ironic_vif.conf import CONF
from ironic_vif.model import errors, faults

T = TypeVar("T")

DEFAULT_SECONDS = 60


def until(context: RequestContext, key: str, check: Callable[[], tuple[bool, T]]) -> T:
    """The value that check gives once it is done, or when the request's timeout has passed."""
    timeout = context.query.get("timeout", min(DEFAULT_SECONDS, CONF.api.max_wait))
    if timeout > CONF.api.max_wait:
        raise errors.Invalid(f"timeout must be at most {CONF.api.max_wait} seconds.")

    def done_or_abandoned() -> tuple[bool, T]:
        done, value = check()
        return done or _has_hung_up(context), value

    with context.waiters.limiter.admit():
        return context.waiters.until(key, done_or_abandoned, timeout)


def _has_hung_up(context: RequestContext) -> bool:
    """A client that has only stopped sending looks the same, and gets the present state."""
    connection = context.environ.get(faults.SOCKET) or context.environ.get("gunicorn.socket")
    if connection is None:
        return False
    watcher = select.poll()
    watcher.register(connection, select.POLLRDHUP)
    return bool(watcher.poll(0))
