"""Check the login with which the API has Keystone validate its callers' tokens."""

import contextlib
from collections.abc import Iterator

from keystoneauth1 import exceptions, loading, session

from ironic_vif import login
from ironic_vif.conf import CONF
from ironic_vif.model.checks import Check, failed, passed

SECTION = "keystone_authtoken"
# For each of a login's two requests, which must fit into one run of the checks.
TIMEOUT_SECONDS = 5


def problem() -> login.Problem | None:
    """It logs in anew. keystonemiddleware has registered the section's options."""
    options = CONF[SECTION]
    auth = loading.load_auth_from_conf_options(CONF, SECTION)
    if auth is None:
        return login.Problem(f"[{SECTION}] names no login.", "Set its auth_type and credentials.")
    client = session.Session(
        auth,
        verify=not options.insecure and (options.cafile or True),
        cert=(options.certfile, options.keyfile) if options.keyfile else options.certfile,
        timeout=TIMEOUT_SECONDS,
    )
    with contextlib.closing(client.session):
        try:
            client.get_auth_headers()
        except exceptions.ClientException as failure:
            return login.explain(failure, options.auth_section or SECTION)
    return None


def checks() -> Iterator[Check]:
    if CONF.auth_strategy == "keystone":
        found = problem()
        yield failed("keystone", *found) if found else passed("keystone", "It accepts the login.")
