import pytest

from ironic_vif.model import secrets


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("https://root:a/b?c#d@e@bmc/redfish", "https://bmc/redfish"),
        ("https://root:12/ab@bmc", "https://bmc"),
        ("https://root@bmc/x", "https://bmc/x"),
        ("http://a:1/x,http://u:p/q@b", "http://a:1/x,http://b"),
        ("oci://u:p@registry:5000/image@sha256:ab", "oci://registry:5000/image@sha256:ab"),
        ("https://s/k?a=1&temp_url_sig=f00", "https://s/k?a=1"),
        ("https://s/k?X-Amz-Signature=f00&a=1", "https://s/k?a=1"),
        ("url=https://s/k?sig=f00&a=1 quiet", "url=https://s/k?a=1 quiet"),
        ("rootpwd=a&b=c quiet ipa-agent-token='x y'", "quiet"),
    ],
)
def test_a_secret_inside_text_is_removed(given, kept):
    assert secrets.removed_from(given) == kept


@pytest.mark.parametrize(
    "text",
    [
        "oci://registry:5000/image@sha256:ab",
        "https://host/mail/ada@example.com",
        "https://[2001:db8::1]/a@b",
        "console=ttyS0 bypass=1 design=x ",
        "ada@example.com",
    ],
)
def test_other_text_stays(text):
    assert secrets.removed_from(text) == text
