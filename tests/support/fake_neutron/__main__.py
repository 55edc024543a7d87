"""Serve a fake Neutron on a loopback port."""

import argparse

from tests.support.fake_neutron.server import Server

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("port", type=int)
Server(parser.parse_args().port).serve_forever()
