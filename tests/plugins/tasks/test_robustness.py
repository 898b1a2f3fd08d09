import numpy as np
import pytest

import evbench
from evbench import Events, Example
from evbench_plugins.tasks.classification import Classification
from evbench_plugins.tasks.flow import Flow
from evbench_plugins.tasks.robustness import FlowRobustness, NoisyExamples, Robustness
from tests import layouts
from tests.plugins.tasks.trials import Listed

LEVELS = "background=0.5:holes=1+0.5:jitter_us=0:count_spread=0"


def test_noise_depends_on_the_sample_and_not_on_the_order_of_reading():
    events = Events(*layouts.columns(0, 20, 10, count=4000), 20, 10)
    clean = Listed([Example(events)] * 2)
    one, other = (NoisyExamples(clean, "holes", 0.25) for _ in range(2))
    first, second = one[0].events, one[1].events
    assert (other[1].events, other[0].events) == (second, first)
    assert first != second
    assert len(first) == pytest.approx(3000, abs=100)


@pytest.mark.parametrize(("noisy", "clean"), [(Robustness, Classification), (FlowRobustness, Flow)])
def test_it_trains_with_the_defaults_of_the_clean_task(noisy, clean):
    assert clean().parameters().items() <= noisy().parameters().items()


def test_curves_start_at_the_clean_score_and_fall_to_chance(tmp_path):
    frame = evbench.run(
        tasks=["classification:batch_size=4:lr=0.01", f"robustness:batch_size=4:lr=0.01:{LEVELS}"],
        datasets=f"ncars:root={layouts.write_ncars(tmp_path / 'data')}",
        representations="two-channel",
        backbones="eff:width=2",
        epochs=6,
        out=tmp_path / "out",
    )
    values = frame[frame.metric == "accuracy"].set_index(["task", "representation", "sequence"])
    curve = values.value.sort_index()["robustness", "two-channel"]
    noisy = ["background=0.5", "holes=0.5", "holes=1"]
    assert set(curve.index) == {"all", "background=0", "holes=0", *noisy}
    clean = values.value["classification", "two-channel", "all"]
    assert curve["background=0"] == curve["holes=0"] == clean > 0.5
    assert curve["holes=1"] == 0.5
    assert curve["all"] == pytest.approx(curve[noisy].mean())
    assert set(frame[frame.representation == "floor"].value) == {0.5}


@pytest.mark.parametrize("withheld", [False, True])
def test_flow_is_scored_on_the_same_pixels_at_every_level(tmp_path, withheld):
    frame = evbench.run(
        tasks=f"flow-robustness:{LEVELS}",
        datasets="sim-flow:train=10:test=3",
        representations="voxel",
        backbones="eff:width=2",
        epochs=1,
        validation_only=withheld,
        out=tmp_path,
    )
    errors = frame[frame.metric == ("val_aee_dense" if withheld else "aee_dense")]
    assert errors.groupby("representation").size().to_dict() == {"floor": 6, "voxel": 6}
    assert np.isfinite(errors.value).all()
    assert not {"aee", "val_aee"} & set(frame.metric)


def test_misuse_is_refused(tmp_path):
    with pytest.raises(evbench.UsageError, match="flow-robustness"):
        evbench.run(tasks="robustness", datasets="sim-flow", representations="voxel", out=tmp_path)
    with pytest.raises(evbench.UsageError, match="at least one level"):
        Robustness(background=0, holes=0, jitter_us=0, count_spread=0)
    with pytest.raises(evbench.UsageError, match="from 0 to 1"):
        Robustness(holes=1.5)
