"""The Backbone contract: a feature pyramid for any channel count."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from evbench.contracts.plugin import Plugin

if TYPE_CHECKING:
    from torch import nn


class Shape(NamedTuple):
    """The shape of one input to a network."""

    channels: int
    height: int
    width: int


@dataclass(frozen=True, kw_only=True)
class Backbone(Plugin):
    """Implement `pyramid`; override a head only where the network has one of its own.

    Import torch inside the methods, so that a run with nothing to train starts quickly.
    """

    kind: ClassVar[str] = "backbone"
    graphable: ClassVar[bool] = False
    """Whether its networks never wait for the GPU, so that a CUDA graph may replay them."""

    def pyramid(self, shape: Shape) -> nn.Module:
        """A new module that maps (N, C, H, W) to a list of feature maps, finest first."""
        raise NotImplementedError

    def classifier(self, shape: Shape, classes: int) -> nn.Module:
        """A new module that maps (N, C, H, W) to (N, classes) logits."""
        from evbench.contracts.heads import PooledHead

        return PooledHead(self.pyramid(shape), shape, classes)

    def dense(self, shape: Shape, outputs: int) -> nn.Module:
        """A new module that maps (N, C, H, W) to (N, outputs, H, W)."""
        from evbench.contracts.heads import DenseHead

        return DenseHead(self.pyramid(shape), shape, outputs)

    def check(self, dense: bool) -> None:
        """Raise `evbench.Error` if the network cannot be built. Runs before anything trains."""
