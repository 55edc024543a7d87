import pathlib

SAFEGUARDS = ("if_match", "holding_on", "switch_port_hold", "generation")


def environment(function, argument=None):
    """Have a process call this function of ``sitecustomize.py`` as it starts."""
    call = function if argument is None else f"{function} {argument}"
    return {"PYTHONPATH": str(pathlib.Path(__file__).parent), "IRONIC_VIF_TEST_HOOK": call}
