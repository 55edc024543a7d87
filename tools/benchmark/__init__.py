"""Measure ironic-vif beside Ironic. doc/source/performance.rst has the method and the figures."""
