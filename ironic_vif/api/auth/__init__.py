"""Who is calling. Each strategy's libraries are imported only when it is chosen."""

from ironic_vif.api.auth.identity import Authenticator
from ironic_vif.conf import CONF


def configured() -> Authenticator:
    if CONF.auth_strategy == "keystone":
        from ironic_vif.api.auth.keystone import Keystone

        return Keystone()
    if CONF.auth_strategy == "http_basic":
        from ironic_vif.api.auth.basic import HttpBasic

        return HttpBasic(CONF.http_basic_auth_user_file)
    from ironic_vif.api.auth.noauth import NoAuth

    return NoAuth()
