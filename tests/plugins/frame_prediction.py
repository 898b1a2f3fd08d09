"""How well RepGen's weights predict the next frame, against the raw integral.

python -m tests.plugins.frame_prediction [--weights FILE] [--ijrr DIR]
"""

import argparse

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize, minimize_scalar

import evbench
from evbench import spec

# The packaged weights were trained on seed 0.
UNSEEN = "sim-davis:seed=2027:sequences=100:pairs=1:width={}:height={}"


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
    return float(fit.fun)


def best_blur(before, after, integral):
    def error(sigma):
        return refitted_mae(before, after, gaussian_filter(integral, (0, sigma, sigma)), 0.3)

    return float(minimize_scalar(error, bounds=(0.2, 3), options={"xatol": 0.02}).fun)


def on_simulated_scenes(evrepsl, width=96, height=96):
    """RepGen as it is, against the raw integral with a threshold and k fitted to these scenes."""
    before, after, integral, learned = load_pairs(UNSEEN.format(width, height), evrepsl)
    k = evrepsl.ready_stage("cpu").repgen.k.item()
    return {
        "raw": refitted_mae(before, after, integral, 0.25),
        "best blur": best_blur(before, after, integral),
        "repgen": mae(before, after, learned, k),
    }


def on_real_pairs(evrepsl, root):
    before, after, integral, learned = load_pairs(f"ijrr:root={root}", evrepsl)
    return {
        "pairs": len(before),
        "raw": refitted_mae(before, after, integral, 0.25),
        "best blur": best_blur(before, after, integral),
        "repgen": refitted_mae(before, after, learned, 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", default="none")
    parser.add_argument("--ijrr")
    arguments = parser.parse_args()
    representation = evbench.representation(f"evrepsl:weights={arguments.weights}")
    for size in [(96, 96), (240, 180)]:
        print("simulated", size, on_simulated_scenes(representation, *size))
    if arguments.ijrr:
        print("real", on_real_pairs(representation, arguments.ijrr))
