"""The fields of an inventory, and how people's spellings become their values."""

import difflib
import functools
import re
from collections.abc import Callable, Collection
from typing import Any

from ironic_vif.client.inventory.entries import Entry, Inventory
from ironic_vif.model import addresses, errors, secrets

Convert = Callable[[Any], Any]

_TRUE = {"true", "t", "yes", "y", "on", "1", "x", "enabled", "wahr", "vrai", "verdadero", "ja"}
_FALSE = {"false", "f", "no", "n", "off", "0", "disabled", "falsch", "faux", "falso", "nein"}
_ROUNDED = re.compile(r"\d[.,]?\d*E\+\d+|\d{5,11}", re.IGNORECASE)
_LOOKALIKES = {
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-"),
    **dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff")),
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
}
INVISIBLE = " \t\r\n\u00a0\u2007\u202f\u3000\u200b\u200e\u200f\u2060\ufeff"


class Typed(str):
    """An unquoted scalar as it was written, with the number or boolean that it may mean."""

    value: bool | int | float


@functools.lru_cache(maxsize=1024)
def key_name(key: str) -> str:
    """One spelling for "Switch ID", "switchId" and "switch-id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key)
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def is_secret(key: str) -> bool:
    return secrets.is_secret(key_name(key))


def ignore(inventory: Inventory, line: int, key: str, missing: Collection[str]) -> None:
    """Pass over a field that means nothing here, unless it looks like a misspelt one."""
    if is_secret(key):
        inventory.secrets_dropped += 1
    elif key not in inventory.ignored:
        if meant := difflib.get_close_matches(key_name(key), missing, 1, 0.9):
            inventory.problem(line, f"{key!r} is not known. Did you mean {meant[0]!r}?")
        else:
            inventory.ignored.add(key)


def exact(value: Any) -> str:
    if not isinstance(value, str):
        raise errors.Invalid("must be one value, not a list or a mapping.")
    return str(value)


def word(value: Any) -> str:
    return exact(value).strip(INVISIBLE)


def driver(value: Any) -> str:
    """TripleO's older files name a driver with its boot method, such as pxe_ipmitool."""
    name = re.sub(r"^(pxe|agent|iscsi)_", "", word(value).lower())
    return {"ipmitool": "ipmi", "drac": "idrac"}.get(name, name)


def uuid(value: Any) -> str:
    return addresses.canonical_id(word(value).strip("{}"))


def flag(value: Any) -> bool:
    said = word(value).lower().removesuffix(".0")
    if said not in _TRUE and said not in _FALSE:
        raise errors.Invalid(f"{str(value)[:80]!r} is neither true nor false.")
    return said in _TRUE


def _hardware_address(parse: Callable[[str], str], value: Any) -> str:
    text = word(value).translate(_LOOKALIKES)
    try:
        return parse(text)
    except errors.Invalid as error:
        if not _ROUNDED.fullmatch(text):
            raise
        hint = "It may have been saved as a number, losing digits: type it again with colons."
        raise errors.Invalid(f"{error} {hint}") from None


mac = functools.partial(_hardware_address, addresses.nic_address)
switch_id = functools.partial(_hardware_address, addresses.switch_id)


def words(value: Any) -> list[str]:
    return [word(each) for each in (value if isinstance(value, list) else [value])]


def mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise errors.Invalid("must be a mapping.")
    return value


def link(value: Any) -> dict[str, Any]:
    given = {key_name(key): each for key, each in mapping(value).items() if each not in (None, "")}
    return {key: (switch_id if key == "switch_id" else word)(each) for key, each in given.items()}


def _free_form(inventory: Inventory, value: Any) -> Any:
    if isinstance(value, Typed):
        return value.value
    if isinstance(value, str):
        given, value = value, secrets.removed_from(value)
        inventory.secrets_dropped += value != given
    elif isinstance(value, list):
        return [_free_form(inventory, each) for each in value]
    elif isinstance(value, dict):
        kept = {k: _free_form(inventory, each) for k, each in value.items() if not is_secret(k)}
        inventory.secrets_dropped += len(value) - len(kept)
        return kept
    return value


def without_secrets(value: Any) -> Any:
    return _free_form(Inventory(), value)


NODE: dict[str, Convert] = {
    "name": word,
    "uuid": uuid,
    "driver": driver,
    "network_interface": word,
    "resource_class": word,
    "owner": word,
    "lessee": word,
    "conductor_group": word,
    "shard": word,
    "rack": word,
    "description": exact,
    "managed": flag,
    "traits": words,
    "driver_info": mapping,
    "properties": mapping,
    "extra": mapping,
    "fingerprint": word,
}
PORTGROUP: dict[str, Convert] = {
    "name": word,
    "uuid": uuid,
    "address": mac,
    "mode": word,
    "standalone_ports_supported": flag,
    "category": word,
    "properties": mapping,
    "extra": mapping,
    "fingerprint": word,
}
PORT: dict[str, Convert] = {
    "address": mac,
    "uuid": uuid,
    "name": word,
    "physical_network": word,
    "local_link_connection": link,
    "pxe_enabled": flag,
    "is_smartnic": flag,
    "available_for_dynamic_portgroup": flag,
    "description": exact,
    "vendor": word,
    "category": word,
    "extra": mapping,
    "fingerprint": word,
}


def convert(inventory: Inventory, line: int, name: str, how: Convert, value: Any) -> Any:
    """The field's value; or None, after a problem has been noted."""
    try:
        value = how(value)
    except errors.Invalid as error:
        inventory.problem(line, str(error) if str(error).startswith(name) else f"{name}: {error}")
        return None
    return _free_form(inventory, value) if how is mapping else value


def fill(inventory: Inventory, entry: Entry, known: dict[str, Convert], source: Entry) -> Entry:
    """Move the known fields of source to entry. An empty value clears a field."""
    missing = [key for key in known if key not in source]
    for key, value in source.items():
        line = source.line_of(key)
        if key not in known:
            ignore(inventory, line, key, missing)
        elif value is not None and value != "":
            if (value := convert(inventory, line, key, known[key], value)) is not None:
                entry.put(key, value, line)
        elif known[key] in (mapping, link):
            entry.put(key, {}, line)
        elif known[key] in (word, exact) and key not in _NEVER_EMPTY:
            entry.put(key, None, line)
    return entry


_NEVER_EMPTY = {"network_interface", "conductor_group", "mode"}
