"""GETs that wait for a change."""

from collections.abc import Callable
from typing import TypeVar

from ironic_vif.api.context import RequestContext
from ironic_vif.conf import CONF
from ironic_vif.model import errors

T = TypeVar("T")

DEFAULT_SECONDS = 60


def until(context: RequestContext, key: str, check: Callable[[], tuple[bool, T]]) -> T:
    """The value that check gives once it is done, or when the request's timeout has passed."""
    timeout = context.query.get("timeout", min(DEFAULT_SECONDS, CONF.api.max_wait))
    if timeout > CONF.api.max_wait:
        raise errors.Invalid(f"timeout must be at most {CONF.api.max_wait} seconds.")
    with context.waiters.limiter.admit():
        return context.waiters.until(key, check, timeout)
