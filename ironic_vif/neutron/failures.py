"""Turn what openstacksdk raises into a refusal, or into an outcome that is unknown."""

import contextlib
from collections.abc import Iterator

import requests
from keystoneauth1.exceptions import ClientException
from openstack import exceptions
from oslo_log import log

from ironic_vif import login
from ironic_vif.conf import CONF
from ironic_vif.model import errors

LOG = log.getLogger(__name__)

LONGEST_MESSAGE = 500
ADDRESS_REMEDY = (
    "Correct [neutron] endpoint_override, or the network service's endpoint in Keystone's catalog."
)
NOT_NEUTRON = "What answers at Neutron's address may not be Neutron."


class NeutronTimedOut(errors.NeutronUnavailable):
    pass


class Misconfigured(errors.NeutronUnavailable):
    """The request did not get to Neutron, for a cause that is not an outage of Neutron."""

    def __init__(self, text: str, remedy: str = "") -> None:
        super().__init__(text)
        self.remedy = remedy


class LoginFailed(Misconfigured):
    pass


class NeutronFailed(errors.NeutronUnavailable):
    """Neutron itself answered with a server error, so its work on the request has ended."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"Neutron answered {status}. {message}".strip())
        self.http_status = status


class Superseded(Exception):
    """The port changed or vanished after it was read, so the write was refused."""


class PortGone(Superseded):
    pass


def server_error(response: requests.Response) -> errors.NeutronUnavailable:
    """A proxy's 5xx leaves open whether Neutron is still at work."""
    if error := _neutron_error(response):
        return NeutronFailed(response.status_code, error[1])
    return errors.NeutronUnavailable(f"Neutron answered {response.status_code}.")


@contextlib.contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except exceptions.HttpException as failure:
        raise _refusal(failure) from None
    except ClientException as failure:
        LOG.warning("The login for Neutron failed: %s", failure)
        raise login_failed(failure) from None
    except (AttributeError, LookupError, TypeError, ValueError) as failure:
        # Nothing else checks the shape of an answer.
        LOG.warning("Neutron's answer could not be understood: %r", failure)
        text = f"Neutron's answer could not be understood. {NOT_NEUTRON}"
        raise errors.NeutronUnavailable(text) from None


def login_failed(failure: BaseException) -> LoginFailed:
    return LoginFailed(*login.explain(failure, CONF.neutron.auth_section or "neutron"))


def _refusal(failure: exceptions.HttpException) -> Exception:
    kind, message = _neutron_error(failure.response) or ("", "")
    # A proxy's 404 must not pass for Neutron's word that the port is gone.
    if kind == "PortNotFound":
        return PortGone()
    if failure.status_code == 412 and failure.method in ("PUT", "DELETE"):
        return Superseded()
    if failure.status_code == 401:
        return LoginFailed(
            "Neutron does not accept this service's credentials.",
            "Give [neutron] a user of the Keystone with which Neutron checks its tokens.",
        )
    if failure.status_code in (404, 405) and not kind:
        message = NOT_NEUTRON
    if kind == "MacAddressInUse":
        return errors.MacInUse("Another Neutron port on that network holds the MAC address.")
    return errors.NeutronRefused(
        f"Neutron refused the request with {failure.status_code}. {message}".strip()
    )


def is_neutrons(response: requests.Response) -> bool:
    """Whether an error's answer has the form that Neutron gives it."""
    return _neutron_error(response) is not None


def _neutron_error(response: requests.Response | None) -> tuple[str, str] | None:
    """Its type and message. The SDK keeps only the message."""
    with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError):
        if response is not None:
            error = response.json()["NeutronError"]
            return str(error["type"]), str(error.get("message", ""))[:LONGEST_MESSAGE]
    return None
