import pytest
from hypothesis import given
from hypothesis import strategies as st

from ironic_vif.model import addresses, errors

SPELLINGS = [
    lambda raw: raw.hex(":"),
    lambda raw: raw.hex("-").upper(),
    lambda raw: raw.hex(" "),
    lambda raw: raw.hex(".", 2),
    lambda raw: raw.hex("-", 2),
    lambda raw: raw.hex("-", 3),
    lambda raw: f" {raw.hex()}\n",
    lambda raw: ":".join(f"{octet:x}" for octet in raw),
]


@given(st.binary(min_size=6, max_size=6), st.sampled_from(SPELLINGS))
def test_every_spelling_gives_one_form(raw, spell):
    assert addresses.parse_mac(spell(raw)) == raw.hex(":")


@pytest.mark.parametrize(
    "text", ["", "aa:bb:cc:dd:ee", "aa:bb-cc:dd:ee:ff", "zzbbccddeeff", "ff:ff:ff:ff:ff:ff"]
)
def test_what_is_no_nic_address(text):
    with pytest.raises(errors.Invalid):
        addresses.nic_address(text)


def test_switch_ids():
    assert addresses.switch_id("0002C90300001039") == "0002c90300001039"
    assert addresses.switch_id("00-00-00-00-00-00") == "00:00:00:00:00:00"
    with pytest.raises(errors.Invalid, match="switch_info"):
        addresses.switch_id("leaf-01")
