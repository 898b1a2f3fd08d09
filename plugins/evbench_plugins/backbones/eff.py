"""eff: the networks of the EvRepSL paper."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar

from evbench import Backbone, Range, Shape

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True, kw_only=True)
class Eff(Backbone):
    """Eff-Classifier, or Eff-FlowNet for flow (Qu et al. 2024). `width` is the paper's c."""

    graphable: ClassVar[bool] = True

    width: Annotated[int, Range(1, 96)] = 12

    def pyramid(self, shape: Shape) -> nn.Module:
        from evbench_plugins.networks.eff import Encoder

        return Encoder(shape.channels, self.width, stem_width=self.width)

    def classifier(self, shape: Shape, classes: int) -> nn.Module:
        from evbench_plugins.networks.eff import EffClassifier

        return EffClassifier(shape.channels, classes, self.width)

    def dense(self, shape: Shape, outputs: int) -> nn.Module:
        from evbench_plugins.networks.eff import EffFlowNet

        return EffFlowNet(shape.channels, outputs, self.width)
