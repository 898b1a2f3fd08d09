import numpy as np

import evbench


class MeanTime(evbench.Fold):
    """The mean time of each pixel's ON and OFF events, from 0 to 1 over the window."""

    def channel_names(self):
        return "on", "off"

    def state(self):
        return np.float64, (4,)  # two sums, then two counts

    @staticmethod
    def update(cell, event, k):
        cell[event.off] += event.tau
        cell[2 + event.off] += 1

    @staticmethod
    def finish(cell, out, k):
        for side in range(2):
            out[side] = cell[side] / max(cell[2 + side], 1)
