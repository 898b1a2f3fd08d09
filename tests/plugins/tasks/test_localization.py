import numpy as np
import pytest

import evbench
from evbench import Events, Example
from evbench_plugins.tasks import localization
from evbench_plugins.tasks.localization import Localization, find_box, grey, iou
from tests import layouts
from tests.plugins.tasks.trials import Listed, scores, trial

OCCUPANCY = evbench.representation("occupancy")
NO_BOX = [np.nan] * 4


def picture(*boxes):
    image = np.zeros((90, 120), np.uint8)
    for left, top, right, bottom in boxes:
        image[top:bottom, left:right] = 255
    return image


def example(truth, *lit):
    y, x = np.nonzero(picture(*lit))
    events = Events(x, y, np.arange(len(x)), np.ones(len(x)), 120, 90)
    return Example(events, {"box": np.array(truth, np.float32)})


def test_iou_equals_the_share_of_pixels_in_both_boxes():
    corners = np.sort(np.random.default_rng(0).integers(0, 90, (50, 2, 2, 2)), axis=2)
    for a, b in corners.reshape(50, 2, 4).tolist():
        first, second = picture(a) > 0, picture(b) > 0
        assert iou(a, b) == pytest.approx((first & second).sum() / max(1, (first | second).sum()))


def test_the_largest_outline_is_found_to_a_pixel():
    found = find_box(picture((5, 5, 25, 25), (50, 30, 110, 70)))
    assert found == pytest.approx((50, 30, 110, 70), abs=1)


def test_specks_and_blank_pictures_have_no_box():
    assert find_box(picture((10, 10, 16, 16))) is None
    assert find_box(grey(np.zeros((2, 90, 120)))) is None


def test_grey_sums_magnitudes_and_is_not_darkened_by_a_hot_pixel():
    image = np.zeros((2, 30, 30))
    image[0, :10], image[1, :5], image[0, 0, 0] = 1, -3, 1e6
    assert grey(image)[[0, 1, 7, 20], 0].tolist() == [255, 255, 64, 0]
    assert np.array_equal(grey(image), grey(image / 1024))


def test_classes_count_alike_and_samples_without_a_box_do_not_count(tmp_path):
    box = (30, 20, 90, 70)
    hit, miss = example(box, box), example(box)
    test = Listed([hit, hit, hit, miss, example(NO_BOX, box)], [0, 0, 0, 1, 2])
    outcome = Localization().run(trial(tmp_path, test), OCCUPANCY, None)
    one = iou(find_box(picture(box)), box)
    assert one > 0.9
    assert scores(outcome)["iou"] == pytest.approx(one / 2)
    *boxed, unboxed = outcome.per_sample["iou"]
    assert (np.mean(boxed), unboxed) == (pytest.approx(one / 2, abs=1e-4), None)
    assert outcome.details["left_out"] == {"samples without a box": 1}


def test_the_floor_is_the_mean_training_box(tmp_path):
    train = Listed([example((0, 0, 20, 20)), example((20, 0, 40, 20)), example(NO_BOX)])
    given = trial(tmp_path, Listed([example((10, 0, 30, 40))]), train)
    assert scores(Localization().floor(given)) == {"iou": 0.5}
    assert scores(Localization(on="all").floor(given))["iou"] == pytest.approx((2 / 3 + 0.5) / 3)


def test_a_cut_of_the_dataset_decides_what_is_seen(tmp_path):
    dataset = "sim-shapes:train=9:test=9:first_events=1,900000"
    frame = evbench.run(
        tasks="localization", datasets=dataset, representations="acdf", out=tmp_path
    )
    short, whole = frame[frame.representation == "acdf"].value
    assert short == 0
    assert whole > 0.3


def test_missing_annotations_are_named(tmp_path):
    root = layouts.write_ncaltech101(tmp_path / "data", each=3, boxes=False)
    frame = evbench.run(
        tasks="localization",
        datasets=f"ncaltech101:root={root}",
        representations="occupancy",
        out=tmp_path / "out",
    )
    assert frame.empty
    assert all("annotations" in error for error in frame.attrs["failures"].values())


def test_windows_and_a_missing_opencv_are_refused_before_running(tmp_path, monkeypatch):
    options = {"tasks": "localization", "representations": "occupancy", "out": tmp_path}
    with pytest.raises(evbench.UsageError, match="first_us"):
        evbench.run(datasets="sim-shapes:window_us=1000", **options)
    monkeypatch.setattr(localization, "find_spec", lambda name: None)
    with pytest.raises(evbench.UsageError, match=r"\.\[vision\]"):
        evbench.run(datasets="sim-shapes", **options)
