from itertools import pairwise

from torch import nn


class Pyramid(nn.ModuleList):
    def __init__(self, widths):
        super().__init__(
            nn.Sequential(nn.Conv2d(a, b, 3, stride=2, padding=1), nn.BatchNorm2d(b), nn.ReLU())
            for a, b in pairwise(widths)
        )

    def forward(self, images):
        levels = []
        for stage in self:
            images = stage(images)
            levels.append(images)
        return levels
