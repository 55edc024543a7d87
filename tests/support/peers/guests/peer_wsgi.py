"""Loads a peer's WSGI application under gunicorn."""

import importlib
import sys


def load(module):
    # The peers would parse gunicorn's arguments as their own.
    del sys.argv[1:]
    return importlib.import_module(module).application
