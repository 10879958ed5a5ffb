"""The learned restorer, run by ONNX Runtime. docs/model-card.md describes it."""

from grainlab.denoising.network.methods import detect, fill, restore
from grainlab.denoising.network.runtime import predict

__all__ = ["detect", "fill", "predict", "restore"]
