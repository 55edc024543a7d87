"""ironic-vif: the server or the client. A client command does not load the service."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["serve"]:
        from ironic_vif.cmd import serve

        serve.main(sys.argv[2:])
    else:
        from ironic_vif.client import app

        sys.exit(app.main(sys.argv[1:]))
