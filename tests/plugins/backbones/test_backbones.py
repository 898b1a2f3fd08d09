import pytest
import torch

from evbench import Backbone, Shape, UsageError, spec
from tests import toys


def backbone(text):
    return spec.single(Backbone, text).plugin


def test_eff_learns_two_classes_at_34_pixels(tmp_path):
    frame = toys.run(
        tmp_path,
        datasets=toys.Halves(side=34),
        backbones="eff",
        tasks="classification:batch_size=8",
    )
    assert toys.value(frame, "accuracy", representation="Signed") == 1


def test_eff_classifier_has_the_released_size():
    network = backbone("eff").classifier(Shape(5, 34, 34), 10)
    assert round(sum(p.numel() for p in network.parameters()), -4) == 990_000


@pytest.mark.parametrize("shape", [Shape(1, 5, 3), Shape(7, 37, 50)])
@pytest.mark.parametrize("text", ["eff:width=3", "resnet", "timm:model=test_convnext"])
def test_any_shape_goes_through_both_heads(text, shape):
    images = torch.randn(2, *shape)
    assert backbone(text).classifier(shape, 3)(images).shape == (2, 3)
    assert backbone(text).dense(shape, 2)(images).shape == (2, 2, shape.height, shape.width)


@pytest.mark.parametrize("text", ["timm:model=test_vit", "timm:model=test_vit:size=32"])
def test_a_model_of_fixed_size_gets_resized_inputs(text):
    assert backbone(text).classifier(Shape(5, 34, 34), 4)(torch.randn(2, 5, 34, 34)).shape == (2, 4)


def test_a_pyramid_that_puts_channels_last_is_turned_around():
    pyramid = backbone("timm:model=swin_tiny_patch4_window7_224:size=64").pyramid(Shape(2, 40, 40))
    assert [level.shape[1] for level in pyramid(torch.randn(1, 2, 40, 40))] == [96, 192, 384, 768]


def test_a_model_without_a_pyramid_is_refused_for_flow_by_name():
    backbone("timm:model=test_vit").check(dense=False)
    backbone("resnet").check(dense=True)
    with pytest.raises(UsageError, match="test_vit has no feature pyramid"):
        backbone("timm:model=test_vit").check(dense=True)


def test_a_model_of_fixed_size_is_tested_on_a_sensor_of_another_size():
    network = backbone("timm:model=test_vit:size=32").classifier(Shape(2, 32, 32), 4)
    assert network(torch.randn(2, 2, 40, 50)).shape == (2, 4)


@pytest.mark.parametrize("dense", [False, True])
def test_a_wrong_weights_tag_is_refused_with_near_matches(dense):
    with pytest.raises(UsageError, match=r"resnet18\.a1_in1k"):
        backbone("timm:model=resnet18.a1_in1").check(dense)
