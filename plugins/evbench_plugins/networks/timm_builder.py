"""Builds timm models for inputs of any shape."""

from dataclasses import dataclass
from typing import Any

import timm
import torch
from torch import Tensor, nn

from evbench import Error, Shape, UsageError
from evbench.errors import suggest


@dataclass(frozen=True)
class TimmBuilder:
    name: str
    pretrained: bool
    size: int | None
    dropout: float

    def check(self, dense: bool) -> None:
        if not timm.is_model(self.name):
            near = suggest(self.name, timm.list_models())
            advice = near if near.startswith("Did") else "timm.list_models() lists them."
            raise UsageError(f"timm has no model named {self.name!r}. {advice}")
        try:
            timm.get_pretrained_cfg(self.name)
        except RuntimeError:
            tagged = timm.list_pretrained(f"{self.name.partition('.')[0]}.*")
            raise UsageError(f"timm has no {self.name!r}. {suggest(self.name, tagged)}") from None
        if self.pretrained and not timm.is_model_pretrained(self.name.partition(".")[0]):
            raise UsageError(f"timm has no pretrained weights for {self.name}")
        if dense and len(self._strides()) < 2:
            raise UsageError(
                f"timm model {self.name} has no feature pyramid, which dense tasks need; "
                "choose a model with stages, such as convnext_tiny"
            )
        if self.pretrained:
            self._create(3)

    def _strides(self) -> set[int]:
        try:
            with torch.device("meta"):
                model: Any = timm.create_model(self.name, features_only=True)
        except (RuntimeError, AttributeError, AssertionError):
            return set()
        return set(model.feature_info.reduction())

    def classifier(self, shape: Shape, classes: int) -> nn.Module:
        dropout = {"drop_rate": self.dropout} if self.dropout else {}
        return self._fitted(shape, num_classes=classes, **dropout)

    def pyramid(self, shape: Shape) -> nn.Module:
        return _ChannelsFirst(self._fitted(shape, features_only=True))

    def _create(self, channels: int, **options: Any) -> nn.Module:
        try:
            return timm.create_model(self.name, self.pretrained, in_chans=channels, **options)
        except Exception as error:
            raise Error(f"timm could not build {self.name}: {error}") from error

    def _fitted(self, shape: Shape, **options: Any) -> nn.Sequential:
        """The model, behind a resize where it is asked for or the model cannot do without."""
        config = timm.get_pretrained_cfg(self.name)
        size = (self.size, self.size) if self.size else None
        fixed = bool(config and config.fixed_input_size)
        if fixed and self.size:
            options["img_size"] = self.size
        model = self._create(shape.channels, **options)
        if config and not self.size and (fixed or not _accepts(model, shape)):
            size = config.input_size[1:]
        # Even where the training data has that size, since crops or test data may have another.
        resize = nn.Upsample(size, mode="bilinear") if size else nn.Identity()
        return nn.Sequential(resize, model)


def _accepts(model: nn.Module, shape: Shape) -> bool:
    try:
        with torch.no_grad():
            model.eval()(torch.zeros(1, *shape))
    except (RuntimeError, AssertionError, ValueError):
        return False
    finally:
        model.train()
    return True


class _ChannelsFirst(nn.Module):
    """Some timm pyramids, such as Swin's, put the channels last."""

    def __init__(self, model: nn.Sequential) -> None:
        super().__init__()
        self.model = model
        self._permute = getattr(model[-1], "output_fmt", "NCHW") == "NHWC"

    def forward(self, images: Tensor) -> list[Tensor]:
        return [
            level.permute(0, 3, 1, 2) if self._permute else level for level in self.model(images)
        ]
