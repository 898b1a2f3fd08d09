import io

import numpy as np
import pytest
from PIL import Image

from evbench import UsageError
from evbench.pictures import channel_picture, flow_picture, stack_pictures


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def where(png, colour):
    red, _, blue = pixels(png).transpose(2, 0, 1)
    return np.argwhere((red - blue if colour == "red" else blue - red) > 60)


def test_signs_differ_in_colour_and_pixels_keep_their_place():
    image = np.zeros((1, 4, 8))
    image[0, 0, 7], image[0, 3, 0] = 2, -2
    png = channel_picture(image, ["signed"], side=80)
    blue, red = where(png, "blue"), where(png, "red")
    assert len(blue) == len(red) == 100
    assert (blue.mean(axis=0) - red.mean(axis=0)).tolist() == [-30, 70]


def test_a_hot_pixel_does_not_wash_out_the_rest():
    image = np.ones((1, 32, 32))
    image[0, 0, 0] = 1e6
    assert len(where(channel_picture(image, ["count"], side=32), "blue")) == 32 * 32


def test_names_and_ranges_are_drawn():
    image = np.ones((1, 4, 4))
    variants = [(image, ["on"]), (image, ["off"]), (2 * image, ["on"])]
    assert len({channel_picture(*variant) for variant in variants}) == 3


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 4000), (12, 360, 640), (40, 34, 34)])
def test_noise_fits_the_budget(shape):
    image = np.random.default_rng(0).normal(size=shape)
    assert len(channel_picture(image, [f"bin {i}" for i in range(shape[0])])) <= 20_000


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_empty_and_broken_values_draw_no_colour(value):
    image = np.full((2, 300, 300), value)
    assert not len(where(channel_picture(image, ["a\nb", "事件"]), "blue"))
    assert pixels(flow_picture({"flow": image})).size


def test_flows_share_one_scale_and_unknown_is_grey():
    right = np.stack([np.ones((20, 20)), np.zeros((20, 20))])
    flows = {"fast": 4 * right, "slow": 2 * right, "back": -4 * right, "unknown": np.nan * right}
    colours, counts = np.unique(
        pixels(flow_picture(flows, side=20)).reshape(-1, 3), axis=0, return_counts=True
    )
    areas = {tuple(colour) for colour in colours[counts >= 400].tolist()} - {(255, 255, 255)}
    assert areas == {(245, 0, 0), (245, 122, 122), (0, 245, 245), (120, 124, 130)}


def test_stacked_pictures_keep_their_pixels():
    wide, narrow = (channel_picture(np.ones((len(n), 9, 9)), n) for n in (["a", "b"], ["c"]))
    height, width, _ = pixels(narrow).shape
    stacked = pixels(stack_pictures([wide, narrow]))
    assert np.array_equal(stacked[:-height], pixels(wide))
    assert np.array_equal(stacked[-height:, :width], pixels(narrow))


def test_wrong_shapes_are_refused():
    with pytest.raises(UsageError, match="1 channel names"):
        channel_picture(np.zeros((2, 4, 4)), ["a"])
    with pytest.raises(UsageError, match=r"\(2, H, W\)"):
        flow_picture({"flow": np.zeros((4, 4, 2))})
