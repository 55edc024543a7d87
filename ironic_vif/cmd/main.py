"""ironic-vif: the server or the client. Each loads only what it needs."""

import gc
import sys


def main() -> None:
    if sys.argv[1:2] == ["serve"]:
        # Imports leave next to no garbage. The collector is on again once the start is over.
        gc.disable()
        from ironic_vif.cmd import serve

        serve.main(sys.argv[2:])
    else:
        from ironic_vif.client import app

        sys.exit(app.main(sys.argv[1:]))
