from dataclasses import dataclass
from typing import Annotated

import evbench


@dataclass(frozen=True)
class PlainCnn(evbench.Backbone):
    """Three strided convolutions, the first of `width` channels."""

    width: Annotated[int, evbench.Range(1, 256)] = 16

    def pyramid(self, shape):
        # Imported here, so that a run with nothing left to train does not wait for torch.
        from evbench_example.network import Pyramid

        return Pyramid([shape.channels, self.width, 2 * self.width, 4 * self.width])
