import os

import numpy as np
import pytest
import safetensors.torch
import torch
from safetensors import safe_open

import evbench
from evbench_plugins.networks.eff_blocks import SampleNorm
from evbench_plugins.networks.repgen import RepGen
from evbench_plugins.networks.repgen_description import Description
from evbench_plugins.networks.repgen_weights import load, save
from evbench_plugins.representations.evrepsl import PACKAGED_WEIGHTS
from tests.plugins import frame_prediction


def some_events(seed=0, side=34):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(side, size=(2, 3000))
    return evbench.Events(x, y, rng.integers(50_000, size=3000), rng.random(3000) < 0.5, side, side)


@pytest.fixture(scope="module")
def authors_checkpoint(shared, tmp_path_factory):
    """A file with the keys and shapes of the authors' RepGen.pth, and seeded values."""
    weights = {}
    lines = (shared / "expected" / "repgen-checkpoint.tsv").read_text().splitlines()
    for index, (key, sizes) in enumerate(map(str.split, lines)):
        noise = np.random.RandomState(index).standard_normal([int(n) for n in sizes.split("x")])
        if noise.ndim > 1:
            weights[key] = torch.tensor(noise / np.sqrt(noise[0].size)).float()
        else:
            weights[key] = torch.tensor(key.endswith("weight") + 0.1 * noise).float()
    path = tmp_path_factory.mktemp("authors") / "RepGen.pth"
    torch.save(weights, path)
    return path


def test_the_authors_checkpoint_gives_the_authors_output(shared, authors_checkpoint):
    expected = np.load(shared / "expected" / "repgen.npz")
    stage = evbench.representation(f"evrepsl:weights={authors_checkpoint}").stage()
    output = stage(torch.tensor(expected["input"])[None].float())[0]
    np.testing.assert_allclose(output, expected["output"], atol=1e-4)


def test_the_authors_checkpoint_is_fed_the_released_variant(authors_checkpoint):
    evrepsl = evbench.representation(f"evrepsl:weights={authors_checkpoint}")
    released = evbench.representation("evrep:variant=released")
    assert evrepsl.output_channels[:3] == released.output_channels
    np.testing.assert_array_equal(evrepsl(some_events())[:3], released(some_events()))


def test_has_the_released_number_of_parameters():
    assert sum(p.numel() for p in RepGen(Description(12, "gaps")).parameters()) == 6_662_344


def test_the_gpu_form_of_the_norm_equals_group_norm():
    norm, images = SampleNorm(6), 3 + 5 * torch.randn(2, 6, 7, 9)
    for parameter in norm.parameters():
        torch.nn.init.normal_(parameter)
    torch.testing.assert_close(norm.from_moments(images), norm(images))


def test_packaged_weights_come_from_simulated_data_and_extend_evrep():
    with safe_open(PACKAGED_WEIGHTS, "pt") as file:
        assert file.metadata()["command"].startswith("evbench pretrain -d sim-davis")
    evrepsl, windows = evbench.representation("evrepsl"), [some_events(0), some_events(1)]
    images = evrepsl.batch(windows).numpy()
    np.testing.assert_array_equal(images[1, :3], evbench.representation("evrep")(windows[1]))
    np.testing.assert_allclose(images[1], evrepsl(windows[1]), atol=1e-4)
    assert (images[:, 4] >= 0).all()


def test_packaged_weights_predict_unseen_simulated_frames():
    errors = frame_prediction.on_simulated_scenes(evbench.representation("evrepsl"))
    assert errors["repgen"] <= 0.75 * errors["raw"]


def test_packaged_weights_beat_any_blur_on_real_frames(shared):
    errors = frame_prediction.on_real_pairs(evbench.representation("evrepsl"), shared / "data/ijrr")
    assert errors["pairs"] == 3
    assert errors["repgen"] < errors["best blur"]


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"inc": Payload(tmp_path / "ran")}, tmp_path / "RepGen.pth")
    with pytest.raises(evbench.DataError, match="no pickled code"):
        evbench.representation(f"evrepsl:weights={tmp_path}/RepGen.pth")(some_events())
    assert not (tmp_path / "ran").exists()


def rewrite(path, change):
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    weights = {key: value.clone() for key, value in safetensors.torch.load_file(path).items()}
    change(weights, metadata)
    safetensors.torch.save_file(weights, path, metadata)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), "no such weights file"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "damaged"),
        (lambda path: rewrite(path, lambda w, m: m.pop("variant")), "variant"),
        (lambda path: rewrite(path, lambda w, m: m.update(width="100000")), "width"),
        (lambda path: rewrite(path, lambda w, m: m.update(width="3")), "shape"),
        (lambda path: rewrite(path, lambda w, m: w.pop("k")), "missing or unexpected, such as k"),
        (lambda path: rewrite(path, lambda w, m: w["k"].fill_(np.nan)), "k holds NaN"),
    ],
)
def test_wrong_weights_are_refused_with_the_cause(tmp_path, damage, cause):
    path = tmp_path / "mine.safetensors"
    save(RepGen(Description(2, "printed")), "a command", path)
    assert load(path).description == Description(2, "printed", command="a command")
    damage(path)
    with pytest.raises(evbench.Error, match=f"mine.safetensors.*{cause}"):
        evbench.representation(f"evrepsl:weights={path}")(some_events())
