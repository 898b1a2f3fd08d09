from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evbench
from evbench import Sample
from evbench.data.splits import hold_out, random_split
from tests.data.toys import Drive, Toy, ids, opened, sides, source


def test_a_dataset_without_a_split_is_shared_four_to_one_in_each_class():
    division = source(Toy()).divide(validation_share=0)
    assert division.name == "random 4+1, seed 0"
    assert division.sizes == {"train": 96, "validation": 0, "test": 24}
    assert Counter(s.label for s in division.open().test.samples) == {0: 4, 1: 8, 2: 12}


def test_the_order_of_the_listing_does_not_move_samples():
    assert set(ids(opened(Toy()).test)) == set(ids(opened(Toy(backwards=True)).test))


def test_the_random_split_is_pinned():
    # Published results name only the seed, so this may never change.
    assert ids(opened(Toy(each=5)).test) == ["0/2", "1/1", "1/6", "2/3", "2/5", "2/12"]


def test_three_shares_give_a_validation_part_that_the_task_does_not_resize():
    toy = source(Toy(split="random", shares=(3, 1, 1)))
    assert toy.divide(validation_share=0.4).sizes == {"train": 72, "validation": 24, "test": 24}


def test_the_trial_seed_moves_nothing_unless_asked():
    fixed, moving = source(Toy()), source(Toy(split_seed="trial"))
    first, second = ([*map(ids, sides(fixed.divide(seed=seed).open()))] for seed in (0, 1))
    assert first == second
    first, second = moving.divide(seed=1), moving.divide(seed=2)
    assert ids(first.open().test) == ids(opened(Toy(split_seed=1)).test) != ids(second.open().test)
    assert (first.name, first.fingerprint) == (second.name, second.fingerprint)


def test_validation_is_a_contiguous_run_of_each_class():
    samples = [Sample(str(n), label=n // 50) for n in range(100)]
    assert hold_out(samples, range(100), 0.1)[1] == [*range(45, 50), *range(95, 100)]


def test_a_large_class_gives_validation_a_few_long_runs():
    held = hold_out([Sample(str(n), label=0) for n in range(8000)], range(8000), 0.1)[1]
    assert len(held) == 800
    assert sum(position - 1 not in held for position in held) == 5


def test_a_single_recording_is_cut_in_time_order():
    division = source(Drive()).divide(validation_share=0.25)
    assert division.name == "last 20% of the recording"
    expected = [range(12), range(12, 16), range(16, 20)]
    assert [*map(ids, sides(division.open()))] == [[*map(str, part)] for part in expected]


def test_groups_stay_on_one_side():
    groups = [{s.group for s in side.samples} for side in sides(opened(Toy(group_size=4)))]
    assert all(groups)
    assert sum(map(len, groups)) == len(set.union(*groups))


def test_one_recording_a_class_cannot_be_split():
    with pytest.raises(evbench.DataError, match="a class needs at least two"):
        source(Toy(group_size=1000)).divide()


@given(
    st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["", "", "a", "b", "c"])), min_size=1),
    st.lists(st.integers(1, 9), min_size=2, max_size=3),
    st.floats(0, 0.99),
)
def test_every_sample_lands_on_exactly_one_side(rows, shares, share):
    samples = [Sample(str(n), label=label, group=group) for n, (label, group) in enumerate(rows)]
    split = random_split(samples, shares, 0, "")
    train, held = hold_out(samples, split.train, share)
    assert train
    assert sorted([*train, *held, *split.validation, *split.test]) == [*range(len(samples))]
    trained = {samples[position].group for position in split.train} - {""}
    assert not trained & {samples[position].group for position in split.test}
