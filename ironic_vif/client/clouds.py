"""Find the service as `openstack` would: by clouds.yaml, OS_* variables and the catalog.

openstacksdk takes as long to import as all the rest, so only what needs a cloud imports it.
"""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import yaml
from keystoneauth1 import exceptions, noauth
from keystoneauth1.session import Session

from ironic_vif.client.api import Api
from ironic_vif.client.failure import Exit, Failure

LOCAL = "http://127.0.0.1:6385"
IRONIC = "baremetal"
# Beside an Ironic, the service has a type of its own.
SERVICE_TYPES = ("baremetal-vif", IRONIC)
_PLAIN = {"OS_AUTH_TYPE", "OS_ENDPOINT", "OS_CLIENT_CONFIG_FILE", "OS_NETWORK_ENDPOINT_OVERRIDE"}


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    from openstack.exceptions import SDKException

    try:
        yield
    except (exceptions.ConnectionError, exceptions.DiscoveryFailure) as error:
        raise Failure(str(error), Exit.UNAVAILABLE) from None
    except (exceptions.ClientException, SDKException) as error:
        raise Failure(f"The cloud cannot be used: {error}") from None
    except yaml.MarkedYAMLError as error:
        # Its own text quotes the line, which may hold a password.
        where = (
            error.problem_mark and f"{error.problem_mark.name}, line {error.problem_mark.line + 1}"
        )
        raise Failure(f"{where}: this is not valid YAML.") from None


def _is_plain(cloud: str | None) -> bool:
    """Whether nothing asks for a login."""
    settings = {name for name in os.environ if name.startswith("OS_") and "__" not in name}
    return not cloud and settings <= _PLAIN and os.environ.get("OS_AUTH_TYPE", "none") == "none"


def _region(cloud: str | None, **settings: Any) -> Any:
    from openstack.config import OpenStackConfig

    with _explained():
        return OpenStackConfig().get_one(cloud, **settings)


def connection(cloud: str | None) -> Any:
    from openstack.connection import Connection

    region = _region(cloud, auth_type="none") if _is_plain(cloud) else _region(cloud)
    with _explained():
        return Connection(config=region)


def service(cloud: str | None, url: str | None) -> Api:
    if _is_plain(cloud):
        return Api(Session(noauth.NoAuth()), url or os.environ.get("OS_ENDPOINT") or LOCAL)
    return of_region(_region(cloud), url)


def ironic(cloud: str) -> Api:
    api = of_region(_region(cloud), None, (IRONIC,))
    api.version = "latest"
    if "vifs" in api.get(""):
        raise Failure(f"The cloud {cloud} leads to an ironic-vif, not to an Ironic.")
    return api


def of_region(region: Any, url: str | None, types: tuple[str, ...] = SERVICE_TYPES) -> Api:
    with _explained():
        session = region.get_session()
        for kind in types:
            with contextlib.suppress(exceptions.EndpointNotFound):
                url = (
                    url
                    or region.get_endpoint(kind)
                    or session.get_endpoint(
                        service_type=kind,
                        interface=region.get_interface(kind),
                        region_name=region.get_region_name(kind),
                    )
                )
    if not url:
        raise Failure(f"The cloud has no endpoint of the type {' or '.join(types)}.")
    return Api(session, url)
