"""Why this service could not log in to Keystone."""

from typing import NamedTuple

from keystoneauth1 import exceptions


class Problem(NamedTuple):
    text: str
    remedy: str


def explain(failure: BaseException, section: str) -> Problem:
    """`section` holds the credentials. The text names no address, as any caller may see it."""
    if isinstance(failure, exceptions.Unauthorized | exceptions.Forbidden):
        return Problem(
            f"Keystone refuses this service's login in [{section}].",
            "Check the user's name, password and domain, and that it has a role in its project.",
        )
    if isinstance(failure, exceptions.SSLError):
        return Problem(
            "This service does not trust Keystone's certificate.",
            f"Set [{section}] cafile to the authority that signed it.",
        )
    if isinstance(failure, exceptions.ConnectionError | exceptions.HttpServerError):
        return Problem(
            "Keystone could not be reached, so this service cannot log in.",
            f"Check that Keystone runs, and that this machine reaches [{section}] auth_url.",
        )
    return Problem(
        f"No Keystone answers at [{section}] auth_url.",
        "Set it to Keystone's address, which ends in /v3.",
    )
