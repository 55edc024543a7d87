"""The API for a WSGI server, as ironic_vif.wsgi:application.

IRONIC_VIF_CONFIG names the configuration file. Load this in each worker, after the
fork, as it starts threads.
"""

import os

from ironic_vif.api.waiters import Waiters
from ironic_vif.cmd import api, common

_config = os.environ.get("IRONIC_VIF_CONFIG")
common.configure(api.PROGRAM, [], [_config] if _config else None)
application = api.build(Waiters())
