"""What every representation must do."""

import re
from dataclasses import replace

import numpy as np

from evbench.contracts.representation import Image, Representation
from evbench.events import Events
from evbench.testing.checks import Check, SkipError, expect, travelled
from evbench.testing.toys import HEIGHT, WIDTH, random_events

_EPOCH_US = 1_700_000_000_000_000


def _degenerate_windows() -> dict[str, Events]:
    x, y, t, p = random_events(1).columns
    corners = [0, 0, WIDTH - 1, WIDTH - 1], [0, HEIGHT - 1, 0, HEIGHT - 1]
    columns = {
        "one event": (x[:1], y[:1], t[:1], p[:1]),
        "equal timestamps": (x, y, 0 * t, p),
        "one pixel": (0 * x, 0 * y, t, p),
        "only ON events": (x, y, t, abs(p)),
        "only OFF events": (x, y, t, -abs(p)),
        "the corners": (*corners, t[:4], p[:4]),
        "a window of hours": (x, y, t * 200_000, p),
        "Unix timestamps": (x, y, t + _EPOCH_US, p),
    }
    windows = {name: Events(*four, WIDTH, HEIGHT) for name, four in columns.items()}
    return windows | {
        "a window wider than its events": Events(x, y, t + 9000, p, WIDTH, HEIGHT, 0, 99_000),
        "a 1×1 sensor": random_events(2, 9, 1, 1),
        # Here y * width + x no longer fits the 16 bits of a column.
        "a 346×260 sensor": random_events(3, 600, 346, 260),
    }


def _mixed_batch() -> list[Events]:
    return [random_events(seed, count) for seed, count in enumerate([600, 0, 1, 2000])]


def _encoded(representation: Representation, events: Events) -> Image:
    image = representation(events)
    shape = len(representation.output_channels), events.height, events.width
    expect(image.shape == shape, f"the shape is {image.shape}, not {shape}")
    expect(image.dtype == np.float32, f"the type is {image.dtype}, not float32")
    expect(np.isfinite(image).all(), "it gave NaN or infinity")
    return image


def _expect_close(ours: Image, theirs: Image) -> None:
    expect(ours.shape == theirs.shape, f"the shapes are {ours.shape} and {theirs.shape}")
    expect(ours.dtype == theirs.dtype, f"the types are {ours.dtype} and {theirs.dtype}")
    # Networks and GPUs may add in another order.
    close = np.allclose(ours, theirs, rtol=1e-3, atol=1e-4 * np.abs(theirs).max())
    expect(close, f"they differ by up to {np.abs(ours - theirs).max():.3g}")


def names_its_channels(representation: Representation) -> None:
    names = representation.channel_names()
    expect(names and not isinstance(names, str), "channel_names must give a tuple or list of names")
    expect(len(set(names)) == len(names), "two channels have one name")
    for name in names:
        usable = isinstance(name, str) and re.fullmatch(r"[^\s+,:=]+", name)
        expect(usable, f"{name!r} cannot be written in channels=a+b")


def gives_finite_float32_of_the_right_shape(representation: Representation) -> None:
    representation.check()
    _encoded(representation, random_events(0))


def takes_an_empty_window(representation: Representation) -> None:
    _encoded(representation, random_events(0, count=0))


def takes_degenerate_windows(representation: Representation) -> None:
    for name, events in _degenerate_windows().items():
        try:
            _encoded(representation, events)
        except Exception as error:
            raise AssertionError(f"on {name}: {error}") from error


def is_deterministic(representation: Representation) -> None:
    first = representation(random_events(0))
    kept = first.copy()
    representation(random_events(1))
    expect(np.array_equal(first, kept, equal_nan=True), "a later call overwrote an earlier result")
    for again in (representation, travelled(representation)):
        same = np.array_equal(again(random_events(0)), kept, equal_nan=True)
        expect(same, "the same events gave another result")


def fills_all_of_its_output(representation: Representation) -> None:
    if type(representation).encode is not Representation.encode:
        return
    out = np.full((len(representation.channel_names()), HEIGHT, WIDTH), np.nan, np.float32)
    representation.encode_into(random_events(0), out)
    expect(not np.isnan(out).any(), "encode_into must clear `out` before adding to it")


def leaves_its_input_unchanged(representation: Representation) -> None:
    events = random_events(0)
    representation(events)
    expect(events == random_events(0), "the events changed")


def selects_channels(representation: Representation) -> None:
    events, last = random_events(0), representation.output_channels[-1]
    _expect_close(replace(representation, channels=(last,))(events), representation(events)[-1:])


def batch_equals_single(representation: Representation) -> None:
    # The second batch is large enough to be spread over threads.
    large = [[random_events(seed, 40_000) for seed in range(4)]] * representation.thread_safe
    for windows in (_mixed_batch(), *large):
        singles = np.stack([representation(events) for events in windows])
        _expect_close(representation.batch(windows).numpy(), singles)


def cuda_equals_cpu(representation: Representation) -> None:
    import torch

    if not torch.cuda.is_available():
        raise SkipError("no GPU")
    windows = _mixed_batch()
    # TensorFloat-32 keeps only three digits.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        images = representation.batch(windows, "cuda")
    expect(images.is_cuda, "the batch is not on the GPU")
    _expect_close(images.cpu().numpy(), representation.batch(windows).numpy())


CHECKS: list[Check] = [
    names_its_channels,
    gives_finite_float32_of_the_right_shape,
    takes_an_empty_window,
    takes_degenerate_windows,
    is_deterministic,
    fills_all_of_its_output,
    leaves_its_input_unchanged,
    selects_channels,
    batch_equals_single,
    cuda_equals_cpu,
]
