"""The networks for impulses and for grain, run by ONNX Runtime. See docs/model-card.md."""

from grainlab.denoising.network.grain import remove_grain
from grainlab.denoising.network.methods import detect, fill, restore
from grainlab.denoising.network.runtime import predict

__all__ = ["detect", "fill", "predict", "remove_grain", "restore"]
