"""GETs that wait for a change."""

from collections.abc import Callable
from typing import TypeVar

from ironic_vif.api.call import Call
from ironic_vif.conf import CONF
from ironic_vif.model import errors

T = TypeVar("T")

DEFAULT_SECONDS = 60


def until(call: Call, key: str, check: Callable[[], tuple[bool, T]]) -> T:
    """The value that check gives once it is done, or when the request's timeout has passed."""
    timeout = call.query.get("timeout", min(DEFAULT_SECONDS, CONF.api.max_wait))
    if timeout > CONF.api.max_wait:
        raise errors.Invalid(f"timeout must be at most {CONF.api.max_wait} seconds.")
    with call.waiters.limiter.admit():
        return call.waiters.until(key, check, timeout)
