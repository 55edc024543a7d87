import pytest

from tests.faults import campaign

pytestmark = pytest.mark.servers

EMBEDDED = {"operations": 1500, "faults": 20, "seed": 1, "database": "sqlite"}
LOST_REPLIES = ["the switch lags behind a proxy"]


def test_a_short_campaign_loses_nothing():
    result = campaign.run(operations=600, faults=20, seed=1)

    assert result.violations == []
    assert len(result.faults) == 20


@pytest.mark.parametrize(
    ("safeguard", "symptoms", "faults"),
    [
        ("holding_on", {"leaked port"}, None),
        ("if_match", {"leaked port", "not ready", "node on two networks", "failed"}, None),
        ("switch_port_hold", {"wrong wire"}, LOST_REPLIES),
        ("generation", {"wrong wire", "still plugged"}, None),
    ],
)
def test_the_checker_notices_a_missing_safeguard(safeguard, symptoms, faults):
    result = campaign.run(**EMBEDDED, without=safeguard, only=faults)

    assert symptoms & {violation.partition(":")[0] for violation in result.violations}


@pytest.mark.parametrize("faults", [None, LOST_REPLIES])
def test_with_every_safeguard_the_same_campaign_loses_nothing(faults):
    result = campaign.run(**EMBEDDED, only=faults)

    assert result.violations == []
    assert result.judged > 100
