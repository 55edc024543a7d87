import pytest

from tests.simulation import cures, seams, search, site

MOST_SEEDS = 500
MOST_OPERATIONS = 15
QUICK = "old_wiring_goes_first"


@pytest.fixture
def bench():
    with seams.bench() as bench:
        yield bench


@pytest.mark.parametrize("backend", site.BACKENDS)
def test_a_seed_ends_in_no_violation(bench, backend):
    violation, counts = search.play(bench, search.scenario(0, [backend]))

    assert violation is None, f"Run: python -m tests.simulation --backend {backend} --operations 1"
    assert counts["ready nodes judged"] > 0


@pytest.mark.parametrize("backend", site.BACKENDS)
def test_a_seed_gives_the_same_run_each_time(bench, backend):
    whole = search.scenario(1, [backend])
    scenario = whole._replace(conductors=2, operations=whole.operations[:40])

    assert search.explain(bench, scenario) == search.explain(bench, scenario)


@pytest.mark.parametrize(
    "cure",
    [
        pytest.param(cure, marks=() if cure == QUICK else pytest.mark.longest)
        for cure in cures.CURES
    ],
)
def test_a_fault_is_found_and_shrunk_when_its_cure_is_taken_out(bench, cure):
    with cures.without(cure):
        for scenario in map(search.scenario, range(MOST_SEEDS)):
            if violation := search.play(bench, scenario)[0]:
                break
        assert violation
        short = search.shrink(bench, scenario, violation.kind)

    assert len(short.operations) <= MOST_OPERATIONS
    assert search.play(bench, short)[0] is None
