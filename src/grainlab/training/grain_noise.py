"""Random grain for batches of clean crops, made on the device that trains."""

import math

import torch
from torch import Tensor

_LEVEL = 1 / 255


class _Draws:
    """Random numbers with one value for each crop of a batch."""

    def __init__(self, crops: Tensor) -> None:
        self._shape, self._device = (len(crops), 1, 1, 1), crops.device

    def uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        shape = (self._shape[0], channels, 1, 1)
        return torch.empty(shape, device=self._device).uniform_(low, high)

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def chance(self, probability: float) -> Tensor:
        return self.uniform(0, 1) < probability


def _correlated(like: Tensor, draw: _Draws) -> Tensor:
    """Noise of unit variance that is wider than a pixel, as after demosaicing or resampling.

    One part is common to the channels, one is each channel's own, and one is a slow change of hue.
    """
    side, device = like.shape[-1], like.device
    down = torch.fft.fftfreq(side, device=device)[:, None] ** 2
    across = torch.fft.rfftfreq(side, device=device) ** 2
    stretch = torch.where(draw.chance(0.25), draw.log_uniform(0.3, 3.3), 1.0)

    def blurred(white: Tensor, width: Tensor) -> Tensor:
        blur = (-2 * math.pi**2 * width**2 * (down * stretch + across / stretch)).exp()
        # Cameras sharpen, and sensors add some white noise after the blur.
        response = blur * (1 + draw.uniform(-1, 1.5).relu() * (1 - blur))
        response = response + draw.uniform(-0.3, 0.3).relu()
        response = response / response.square().mean((2, 3), keepdim=True).sqrt()
        return torch.fft.irfft2(torch.fft.rfft2(white) * response, (side, side))

    width, hue = draw.log_uniform(0.3, 1.2), torch.randn_like(like)
    parts = (
        blurred(torch.randn_like(like[:, :1]), width) * draw.uniform(0, 1.3),
        blurred(torch.randn_like(like), width * draw.uniform(1, 1.5)) * draw.uniform(0.05, 0.8),
        blurred(hue - hue.mean(1, keepdim=True), draw.log_uniform(1, 4)) * draw.uniform(0, 0.7),
    )
    total = parts[0] + parts[1] + parts[2]
    return total / total.std((1, 2, 3), keepdim=True)


def _clipped_mean(mean: Tensor, sigma: Tensor) -> Tensor:
    """The mean of a normal variable that is clipped to [0, 1]."""

    def above_zero(centre: Tensor) -> Tensor:
        z = centre / sigma
        return centre * torch.special.ndtr(z) + sigma * (-z * z / 2).exp() / math.sqrt(2 * math.pi)

    return above_zero(mean) - above_zero(mean - 1)


def add_grain(clean: Tensor) -> tuple[Tensor, Tensor]:
    """Noisy copies of RGB crops in [0, 1], most of them made grey, and each one's right result.

    The right result is the mean of all possible noisy copies. Where clipping makes that differ
    from the clean crop, the network thus learns to keep the brightness that was measured.
    """
    draw = _Draws(clean)
    is_grey, kind = draw.chance(0.62), draw.uniform(0, 1)
    is_white, is_counted, is_clean = kind < 0.42, (kind > 0.42) & (kind < 0.56), kind > 0.97

    def as_seen(image: Tensor) -> Tensor:
        return torch.where(is_grey, image[:, :1], image)

    mix = draw.uniform(0.1, 1, channels=3)
    clean = torch.where(is_grey, (clean * mix).sum(1, keepdim=True) / mix.sum(1, True), clean)

    # The variance has a constant part, and one that grows as for photons or speckle. A camera's
    # tone curve makes it fall again in the highlights.
    power = torch.where(draw.chance(0.15), 2.0, draw.uniform(0.7, 1.3))
    growing = clean**power * (1 - draw.uniform(-1, 0.95).relu() * clean) ** 2
    growing = growing / (growing.mean((1, 2, 3), keepdim=True) + 1e-3)
    share = torch.where(is_white, 0.0, draw.uniform(-0.2, 1.4).clamp(0, 1))
    is_wide = (kind > 0.66) & ~is_clean
    strength = torch.where(draw.chance(0.7), draw.uniform(8, 60), draw.log_uniform(1, 90))
    strength = torch.where(is_white, strength, draw.log_uniform(1.5, 32)) * _LEVEL
    tint = torch.where(is_white, 1.0, draw.uniform(0.75, 1.3, channels=3))
    sigma = as_seen(strength * tint * (1 - share + share * growing).sqrt()) * ~is_clean + 1e-6
    unit = torch.where(is_wide, _correlated(clean, draw), torch.randn_like(clean))
    noisy = clean + sigma * as_seen(unit)

    # Counted photons, each multiplied by a random gain, with read-out noise. Slow electronics
    # smear some of each pixel into the next.
    photons = draw.log_uniform(3, 300)
    counts = torch.poisson(clean * photons)
    spread = (counts * draw.uniform(-0.3, 0.6).relu() + draw.uniform(-0.3, 0.6).relu() ** 2).sqrt()
    error = (counts + spread * torch.randn_like(clean)) / photons - clean
    before = torch.where(draw.chance(0.7), error.roll(1, dims=3), error.roll(1, dims=2))
    error = error.lerp(before, draw.uniform(-0.4, 0.4).relu())
    noisy = torch.where(is_counted, clean + as_seen(error), noisy)

    is_stored = ~is_counted & torch.where(is_white, draw.chance(0.3), draw.chance(0.8))
    stored = (noisy.clamp(0, 1) / _LEVEL).round() * _LEVEL
    right = torch.where(is_stored & ~is_clean, _clipped_mean(clean, sigma), clean)
    return torch.where(is_stored, stored, noisy), right
