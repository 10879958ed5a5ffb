"""The grain network: a U-Net at half resolution that estimates the noise."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from grainlab.denoising.network.runtime import STRIDE
from grainlab.training.model import UNet, low_precision

_GAIN = 4.0  # Brings typical detail near unit size.


class GrainNetwork(nn.Module):
    """Remove grain from an RGB image, or from a grey one repeated, told nothing about it.

    No layer has a bias, and the layers see only the image less its local mean. So the result
    follows any change of scale or offset exactly, and no bit depth or unit is special.

    Parameters
    ----------
    widths
        Channels at half resolution, at a quarter, and so on.
    blocks
        Residual blocks at each level on the way down and up again.
    """

    def __init__(self, widths: Sequence[int], blocks: Sequence[int]) -> None:
        super().__init__()
        self.entry = nn.Conv2d(3, widths[0], 6, stride=2, padding=2, bias=False)
        self.body = UNet(widths, blocks, bias=False)
        self.exit = nn.Conv2d(widths[0], 3 * 2 * 2, 3, padding=1, bias=False)
        nn.init.zeros_(self.exit.weight)

    def forward(self, noisy: Tensor) -> Tensor:
        """The estimate for (images, 3, rows, columns), whose sides are multiples of `STRIDE`."""
        coarse = functional.avg_pool2d(noisy, STRIDE)
        coarse = functional.avg_pool2d(coarse, 3, stride=1, padding=1, count_include_pad=False)
        detail = noisy - functional.interpolate(coarse, scale_factor=STRIDE, mode="bilinear")
        with low_precision(noisy, self.training):
            features = self.entry((detail * _GAIN).contiguous(memory_format=torch.channels_last))
            grain = self.exit(self.body(features))
        return noisy - functional.pixel_shuffle(grain.float(), 2) / _GAIN
