import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def recording(tmp_path):
    """One ON event, then a millisecond later one OFF event, on a 16×16 sensor."""
    (tmp_path / "two.csv").write_text("t,x,y,p\n0,0,0,1\n1000,15,15,0\n")
    return "two.csv", "--time-unit", "us", "-o", "out.png"


def blue_pixels(file):
    red, _, blue = np.asarray(Image.open(file).convert("RGB")).astype(int).transpose(2, 0, 1)
    return np.argwhere(blue - red > 60)


def test_every_channel_of_every_representation_is_drawn(cli, tmp_path, recording):
    cli("show", *recording, "-r", "two-channel", "-r", "four-channel")
    both = blue_pixels(tmp_path / "out.png")
    cli("show", *recording, "-r", "two-channel")
    alone = blue_pixels(tmp_path / "out.png")
    assert len(alone) == 2 * 16 * 16
    assert len(both) > 2 * len(alone)


def test_one_window_is_drawn(cli, tmp_path, recording):
    cli("show", *recording, "-r", "two-channel", "--window-us", 500, "--window", 1)
    blue = blue_pixels(tmp_path / "out.png")
    assert len(blue) == 16 * 16
    assert blue[:, 0].min() > 240


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--window-events", 1, "--window", 2], "its windows are 0 to 1"),
        (["--window", 0], "needs a window length"),
        (["-o", "two.csv"], "a .png file"),
        (["-r", "voxel:bins=200,201"], "past the limit"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(cli, tmp_path, recording, options, message):
    assert message in cli("show", *recording, "-r", "two-channel", *options, status=2).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["two.csv"]
