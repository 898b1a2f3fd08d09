"""resnet and timm: networks from the timm library."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from evbench import Backbone, Range, Shape, UsageError

if TYPE_CHECKING:
    from torch import nn

    from evbench_plugins.networks.timm_builder import TimmBuilder


@dataclass(frozen=True, kw_only=True)
class _FromTimm(Backbone):
    pretrained: bool = False
    size: Annotated[int, Range(16, 2048)] | None = None
    dropout: Annotated[float, Range(0, 0.99)] = 0.0

    @property
    def model_name(self) -> str:
        raise NotImplementedError

    def weights_name(self) -> str | None:
        # Without a tag, timm's version, which every record holds, settles which weights these are.
        return f"timm/{self.model_name}" if self.pretrained else None

    def _builder(self) -> TimmBuilder:
        from evbench_plugins.networks.timm_builder import TimmBuilder

        return TimmBuilder(self.model_name, self.pretrained, self.size, self.dropout)

    def check(self, dense: bool) -> None:
        if dense and self.dropout:
            raise UsageError("dropout belongs to the classifier's head; leave it out for flow")
        self._builder().check(dense)

    def pyramid(self, shape: Shape) -> nn.Module:
        return self._builder().pyramid(shape)

    def classifier(self, shape: Shape, classes: int) -> nn.Module:
        return self._builder().classifier(shape, classes)


@dataclass(frozen=True, kw_only=True)
class ResNet(_FromTimm):
    """ResNet-18, -34 or -50 (He et al. 2016).

    `pretrained` downloads ImageNet weights. `size` resizes inputs to a square of that side.
    `dropout` acts before the last layer.
    """

    graphable: ClassVar[bool] = True

    depth: Literal[18, 34, 50] = 18

    @property
    def model_name(self) -> str:
        return f"resnet{self.depth}.a1_in1k"


@dataclass(frozen=True, kw_only=True)
class Timm(_FromTimm):
    """Any model of the timm library, for any channel count.

    Inputs are resized to the model's own size where it cannot take theirs, or to a square of
    `size`. `pretrained` downloads its weights. `dropout` acts before the last layer.
    """

    model: str

    @property
    def model_name(self) -> str:
        return self.model
