"""The impulse network: a residual U-Net that corrects the mask and the fill of `fast`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

_EXTREME = 1e-3
_GAIN = 12.0  # Brings differences between neighbouring pixels near the size of other inputs.
_INPUTS = 11
_CPU_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def low_precision(like: Tensor, wanted: bool = True) -> torch.autocast:
    """Compute in bfloat16 where there is hardware for it. Elsewhere it is far slower."""
    return torch.autocast(
        like.device.type, torch.bfloat16, wanted and (like.is_cuda or _CPU_HAS_BFLOAT16)
    )


class _Residual(nn.Module):
    def __init__(self, width: int, bias: bool) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1, bias=bias)
        self.second = nn.Conv2d(width, width, 3, padding=1, bias=bias)
        nn.init.zeros_(self.second.weight)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.second(self.first(features).relu())


class UNet(nn.Module):
    """`blocks` counts the residual blocks at each stop on the way down and up again."""

    def __init__(self, widths: Sequence[int], blocks: Sequence[int], bias: bool = True) -> None:
        super().__init__()
        self.before, self.after = (
            nn.Sequential(*(_Residual(widths[0], bias) for _ in range(count)))
            for count in (blocks[0], blocks[-1] if len(widths) > 1 else 0)
        )
        self.coarser = None
        if len(widths) > 1:
            self.coarser = nn.Sequential(
                nn.Conv2d(widths[0], widths[1], 2, stride=2, bias=bias),
                UNet(widths[1:], blocks[1:-1], bias),
                nn.ConvTranspose2d(widths[1], widths[0], 2, stride=2, bias=bias),
            )

    def forward(self, features: Tensor) -> Tensor:
        """Features of the same shape."""
        features = self.before(features)
        return self.after(features + self.coarser(features)) if self.coarser else features


def _detail(plane: Tensor) -> Tensor:
    """Each value less the mean of its four neighbours."""
    p = pad(plane, (1, 1, 1, 1), "replicate")
    around = p[..., :-2, 1:-1] + p[..., 2:, 1:-1] + p[..., 1:-1, :-2] + p[..., 1:-1, 2:]
    return plane - around / 4


def _compress(size: Tensor) -> Tensor:
    return (size * 100 + 1).log() / 2


class Network(nn.Module):
    """Judge and repair every value of one channel, told nothing about the noise.

    Parameters
    ----------
    widths
        Channels at full resolution, at half, and so on.
    blocks
        Residual blocks at each level on the way down and up again.
    """

    def __init__(self, widths: Sequence[int], blocks: Sequence[int]) -> None:
        super().__init__()
        self.entry = nn.Conv2d(_INPUTS, widths[0], 3, padding=1)
        self.body = UNet(widths, blocks)
        self.exit = nn.Conv2d(widths[0], 2, 1, bias=False)
        nn.init.zeros_(self.exit.weight)

    def forward(self, evidence: Tensor) -> tuple[Tensor, Tensor]:
        """The log-odds that each value is corrupt, and the estimate of the clean image.

        `evidence` is (images, planes, rows, columns), as `network.evidence.gather` makes it.
        """
        image, holes, flagged, guess, others, hint = evidence.split(1, dim=1)
        misfit, detail = image - guess, _detail(guess)
        inputs = [
            guess * 2 - 1,
            misfit * 2,
            # Differences enter on two scales: grain is a few levels deep and edges a hundred.
            _compress(misfit.abs()),
            detail * _GAIN,
            _compress(detail.abs()),
            _detail(others) * _GAIN,
            hint * _GAIN,
            ((image - 0.5).abs() > 0.5 - _EXTREME).float(),
            flagged,
            holes,
            torch.ones_like(image),  # Tells the border from the zeros that pad it.
        ]
        features = self.entry(torch.cat(inputs, 1).contiguous(memory_format=torch.channels_last))
        verdict, change = self.exit(self.body(features)).float().split(1, dim=1)
        odds = 4 * verdict + 8 * flagged - 4 + 30 * holes
        # An unflagged value is its own guess, so its replacement starts from its neighbours.
        fill = guess - detail * (1 - flagged) + change / _GAIN
        return odds, image + odds.sigmoid() * (fill - image)
