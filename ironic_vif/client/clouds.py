"""Find the service as `openstack` would: by clouds.yaml, OS_* variables and the catalog."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import yaml
from keystoneauth1 import exceptions, noauth
from keystoneauth1.session import Session
from openstack import config
from openstack.config.cloud_region import CloudRegion
from openstack.connection import Connection
from openstack.exceptions import SDKException

from ironic_vif.client.api import Api
from ironic_vif.client.failure import Exit, Failure

LOCAL = "http://127.0.0.1:6385"
IRONIC = "baremetal"
# Beside an Ironic, the service has a type of its own.
SERVICE_TYPES = ("baremetal-vif", IRONIC)
_PLAIN = {"OS_AUTH_TYPE", "OS_ENDPOINT", "OS_CLIENT_CONFIG_FILE", "OS_NETWORK_ENDPOINT_OVERRIDE"}


@contextlib.contextmanager
def _explained() -> Iterator[None]:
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


def connection(cloud: str | None) -> Connection:
    plain: dict[str, Any] = {"auth_type": "none"} if _is_plain(cloud) else {}
    with _explained():
        return Connection(config=config.OpenStackConfig().get_one(cloud, **plain))


def service(cloud: str | None, url: str | None) -> Api:
    if _is_plain(cloud):
        return Api(Session(noauth.NoAuth()), url or os.environ.get("OS_ENDPOINT") or LOCAL)
    with _explained():
        return of_region(config.OpenStackConfig().get_one(cloud), url)


def ironic(cloud: str) -> Api:
    with _explained():
        region = config.OpenStackConfig().get_one(cloud)
    api = of_region(region, None, (IRONIC,))
    api.version = "latest"
    return api


def of_region(region: CloudRegion, url: str | None, types: tuple[str, ...] = SERVICE_TYPES) -> Api:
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
