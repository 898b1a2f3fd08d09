"""How well RepGen's weights predict the next frame, against the raw integral.

python -m tests.plugins.frame_prediction [--weights FILE] [--ijrr DIR]
"""

import argparse

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize

import evbench
from evbench import spec

# The packaged weights were trained on seed 0.
UNSEEN = "sim-davis:seed=2027:sequences={}:pairs=2:width=240:height=180"


def load_pairs(dataset_spec, evrepsl):
    """Stacked frames before and after, raw integrals, and RepGen's changes in log intensity."""
    dataset = spec.single(evbench.Dataset, dataset_spec).plugin
    examples = [dataset.load(sample) for sample in dataset.listing().samples]
    frames = np.stack([example.targets["frames"] for example in examples]) / np.float32(255)
    images = np.stack([evrepsl(example.events) for example in examples])
    channel = dict(zip(evrepsl.output_channels, images.swapaxes(0, 1), strict=True))
    return (
        frames[:, 0],
        frames[:, 1],
        channel["integral"],
        channel["refined"] * channel["threshold"],
    )


def mae(before, after, log_change, k):
    return float(np.abs(np.exp(log_change.clip(-8, 8)) * (before + k) - k - after).mean())


def refitted_mae(before, after, change, gain):
    """The error with the best single gain and k."""
    fit = minimize(
        lambda v: mae(before, after, np.float32(v[0]) * change, np.float32(v[1])),
        [gain, 0.1],
        method="Nelder-Mead",
        options={"xatol": 1e-3, "fatol": 1e-6},
    )
    return fit.fun


def on_simulated_scenes(evrepsl, scenes):
    """RepGen as it is, against the raw integral with a threshold and k fitted to these scenes."""
    before, after, integral, learned = load_pairs(UNSEEN.format(scenes), evrepsl)
    k = evrepsl.ready_stage("cpu").repgen.k.item()
    return {
        "raw": refitted_mae(before, after, integral, 0.25),
        "repgen": mae(before, after, learned, k),
    }


def on_real_pairs(evrepsl, root):
    before, after, integral, learned = load_pairs(f"ijrr:root={root}", evrepsl)
    blurs = [gaussian_filter(integral, (0, s, s)) for s in np.arange(0.3, 2, 0.1)]
    return {
        "pairs": len(before),
        "raw": refitted_mae(before, after, integral, 0.25),
        "best blur": min(refitted_mae(before, after, blur, 0.25) for blur in blurs),
        "repgen": refitted_mae(before, after, learned, 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", default="none")
    parser.add_argument("--ijrr")
    parser.add_argument("--scenes", type=int, default=50)
    arguments = parser.parse_args()
    representation = evbench.representation(f"evrepsl:weights={arguments.weights}")
    print("simulated", on_simulated_scenes(representation, arguments.scenes))
    if arguments.ijrr:
        print("real", on_real_pairs(representation, arguments.ijrr))
