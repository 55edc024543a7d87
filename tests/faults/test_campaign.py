import pytest

from tests.faults import campaign

pytestmark = pytest.mark.servers

EMBEDDED = {"operations": 1500, "faults": 20, "seed": 1, "database": "sqlite"}


def test_a_short_campaign_loses_nothing():
    result = campaign.run(operations=600, faults=20, seed=1)

    assert result.violations == []
    assert len(result.faults) == 20


@pytest.mark.parametrize(
    ("safeguard", "symptoms"),
    [
        ("holding_on", {"leaked port"}),
        ("if_match", {"leaked port", "not ready", "node on two networks", "failed"}),
        ("switch_port_hold", {"wrong wire"}),
        ("generation", {"wrong wire", "still plugged"}),
    ],
)
def test_the_checker_notices_a_missing_safeguard(safeguard, symptoms):
    result = campaign.run(**EMBEDDED, without=safeguard)

    assert symptoms & {violation.partition(":")[0] for violation in result.violations}


def test_with_every_safeguard_the_same_campaign_loses_nothing():
    assert campaign.run(**EMBEDDED).violations == []
