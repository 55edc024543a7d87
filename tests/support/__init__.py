"""The harness shared by the tests and the tools. It never imports pytest."""
