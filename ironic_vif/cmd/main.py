"""ironic-vif: the server or the client. Each loads only what it needs."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["serve"]:
        from ironic_vif.cmd import serve

        serve.main(sys.argv[2:])
    else:
        sys.exit("usage: ironic-vif serve [--config-file FILE]")
