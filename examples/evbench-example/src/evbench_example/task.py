import numpy as np

import evbench


class NearestMean(evbench.Task):
    """Accuracy with no network: a sample goes to the class whose mean tensor is nearest."""

    metrics = (evbench.Metric("accuracy", "", "higher"),)
    needs = frozenset({"label"})
    has_floor = True

    def run(self, trial, representation, backbone):
        train, held_out = trial.data.train, trial.data.held_out
        sums, counts = {}, np.bincount(_labels(train))
        for index, label in enumerate(_labels(train)):
            sums[label] = sums.get(label, 0) + representation(train[index].events)
        means = {label: total / counts[label] for label, total in sums.items()}
        images = (representation(held_out[index].events) for index in range(len(held_out)))
        return _outcome([_nearest(image, means) for image in images], held_out)

    def floor(self, trial):
        return _outcome(np.bincount(_labels(trial.data.train)).argmax(), trial.data.held_out)


def _labels(examples):
    return [sample.label for sample in examples.samples]


def _nearest(image, means):
    return min(means, key=lambda label: np.square(image - means[label]).sum())


def _outcome(predicted, examples):
    right = np.equal(predicted, _labels(examples)).astype(float)
    # Outcomes by sample let reports and `evbench compare` test a difference without more seeds.
    return evbench.Outcome(
        [evbench.Score("accuracy", right.mean())], per_sample={"accuracy": right}
    )
