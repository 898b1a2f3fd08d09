import numpy as np
import pytest
from scipy import stats

from evbench.report.statistics import critical_range, half_width, paired_bootstrap, tukey


def tables(rows, seeds=5):
    """1,000 tables of unit noise, in which a hard seed is hard for every row."""
    rng = np.random.default_rng(rows)
    return rng.normal(size=(1000, rows, seeds)) + 3 * rng.normal(size=(1000, 1, seeds))


@pytest.mark.parametrize(
    ("rows", "freedom"), [(2, 1), (2, 4), (3, 2), (5, 16), (22, 84), (100, 396), (2000, 7996)]
)
def test_critical_range_is_scipys(rows, freedom):
    tail = stats.studentized_range.sf(critical_range(rows, freedom), rows, freedom)
    assert tail == pytest.approx(0.05, abs=1e-4 if freedom < 1000 else 0.01)
    assert tail < 0.0501


def test_interval_is_students():
    values = np.array([0.91, 0.93, 0.9, 0.95])
    low, high = stats.t.interval(0.95, 3, loc=values.mean(), scale=stats.sem(values))
    assert half_width(values.std(ddof=1), 4) == pytest.approx((high - low) / 2)
    assert np.isnan(half_width(0.0, 1))


@pytest.mark.parametrize("rows", [2, 5, 22])
def test_equal_rows_are_rarely_called_worse(rows):
    assert 0.03 < np.mean([tukey(values).worse.any() for values in tables(rows)]) < 0.065


@pytest.mark.parametrize("rows", [2, 5, 22])
def test_failed_trials_raise_no_false_alarms(rows):
    samples = tables(rows)
    samples[:, 0, 0] = samples[:, 1, 1] = np.nan
    assert np.mean([tukey(values).worse.any() for values in samples]) < 0.065


def test_a_lead_of_three_deviations_wins_alone():
    samples = tables(5)
    samples[:, 2] += 3
    alone = [tukey(values).worse.tolist() == [True, True, False, True, True] for values in samples]
    assert np.mean(alone) >= 0.8


def test_two_rows_give_the_paired_t_test():
    samples = tables(2)[:200] + np.array([[1.5], [0]])
    expected = stats.ttest_rel(samples[:, 0], samples[:, 1], axis=1).pvalue < 0.05
    assert [tukey(values).worse.any() for values in samples] == expected.tolist()


@pytest.mark.parametrize("lead", [1, 2, 3])
def test_rows_without_common_seeds_give_tukey_kramer(lead):
    rng = np.random.default_rng(lead)
    groups = [rng.normal(lead, size=5), rng.normal(size=3), rng.normal(lead / 2, size=4)]
    values = np.full((3, 12), np.nan)
    values[0, :5], values[1, 5:8], values[2, 8:] = groups
    test = tukey(values)
    assert not test.blocked
    assert test.worse.tolist() == (stats.tukey_hsd(*groups).pvalue[test.leader] < 0.05).tolist()


def test_rounding_is_no_difference():
    assert not tukey(np.array([[0.1 + 0.2] * 3, [0.3] * 3])).worse.any()


@pytest.mark.parametrize("samples", [40, 3001])
def test_bootstrap_is_scipys(samples):
    # Sorted, as a test set listed by class would be.
    differences = np.sort(np.random.default_rng(0).normal(0.1, 1, size=samples))
    expected = stats.bootstrap([differences], np.mean, n_resamples=2000, method="percentile", rng=1)
    low, high = expected.confidence_interval
    assert paired_bootstrap(differences[None])[0] == pytest.approx(
        [low, high], abs=(high - low) / 8
    )
