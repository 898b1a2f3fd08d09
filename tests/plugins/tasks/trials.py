"""Trials made by hand, for calling a task without the runner."""

from evbench import Sample, Splits, Trial


class Listed(list):
    """Examples in memory."""

    def __init__(self, examples=(), labels=None):
        super().__init__(examples)
        labels = labels or [0] * len(self)
        self.samples = [Sample(f"sample{i}", label=label) for i, label in enumerate(labels)]
        self.left_out = {}


def trial(workspace, test, train=None, classes=()):
    return Trial(Splits(train or Listed(), Listed(), test, classes), 0, "cpu", workspace)


def scores(outcome):
    return {score.metric: score.value for score in outcome.scores}
