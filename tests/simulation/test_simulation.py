import pytest

from tests.simulation import cures, seams, search

MOST_SEEDS = 500
MOST_OPERATIONS = 15
QUICK = "old_wiring_goes_first"


@pytest.fixture
def runtime():
    with seams.cut() as runtime:
        yield runtime


def test_the_first_seeds_end_in_no_violation(runtime):
    # In seed 736, a late unbind lands between the read of a service port and its deletion.
    # In 3520, a VIF joins a bond that has grown under another, which is in error.
    # In 3859, a plug whose reply was lost ends after its VIF has gone to another node.
    for seed in (*range(8), 736, 3520, 3859):
        violation, counts = search.play(runtime, search.scenario(seed))

        assert violation is None, f"Run: python -m tests.simulation --seed {seed} --operations 1"
        assert counts["ready nodes judged"] > 0


def test_a_seed_gives_the_same_run_each_time(runtime):
    scenario = search.scenario(0)

    assert search.explain(runtime, scenario) == search.explain(runtime, scenario)


@pytest.mark.parametrize(
    "cure",
    [pytest.param(cure, marks=() if cure == QUICK else pytest.mark.slow) for cure in cures.CURES],
)
def test_a_fault_is_found_and_shrunk_when_its_cure_is_taken_out(runtime, cure):
    with cures.without(cure):
        for scenario in map(search.scenario, range(MOST_SEEDS)):
            if violation := search.play(runtime, scenario)[0]:
                break
        assert violation
        short = search.shrink(runtime, scenario, violation.kind)

    assert len(short.operations) <= MOST_OPERATIONS
    assert search.play(runtime, short)[0] is None
