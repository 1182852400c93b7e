"""One shared ResNet18 for each view, with attention between the cameras."""

import torch

from iliar.learning.models.resnet_trunk import WIDTH, ResNetModel
from iliar.learning.models.token_regressor import EncoderSettings, TokenRegressor
from iliar.learning.spec import ModelSpec


class MultiCameraTransformer(ResNetModel):
    def __init__(
        self, spec: ModelSpec, *, pretrained: bool, weights: str, encoder: EncoderSettings
    ) -> None:
        super().__init__(spec, 1, pretrained, weights)
        self.regressor = TokenRegressor(spec.views, WIDTH, spec.outputs, encoder)

    def tokens(self, views: torch.Tensor) -> torch.Tensor:
        singly = views.reshape(-1, 3, *views.shape[2:])
        return self.trunk(singly).mean(dim=(2, 3)).view(len(views), -1, WIDTH)

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        return self.regressor(self.tokens(views))
