"""The network beside OpenCV's frequency-selective reconstruction, which is given the true mask."""

import os
from collections.abc import Iterator
from unittest import mock

import cv2
import numpy as np
from harness import Comparison, seconds

import grainlab
from grainlab.denoising import network
from grainlab.images.bundled import PHOTOGRAPHS
from grainlab.metrics import psnr
from grainlab.noise import salt_pepper


def comparisons() -> Iterator[Comparison]:
    clean = PHOTOGRAPHS["aero"]() / 255
    noisy, mask = salt_pepper(clean, density=0.5, rng=np.random.default_rng(0))
    levels, known = np.rint(noisy * 255).astype(np.uint8), (~mask).astype(np.uint8)
    filled = np.zeros_like(levels)
    cv2.setNumThreads(1)
    peer_s = seconds(
        lambda: cv2.xphoto.inpaint(levels * known, known, filled, cv2.xphoto.INPAINT_FSR_FAST),
        repeats=1,
        warm_up=False,
    )
    jobs = {
        "network": lambda: network.restore(noisy)[0],
        "denoise (auto)": lambda: grainlab.denoise(levels) / 255,
    }
    for name, restore in jobs.items():
        # ONNX Runtime has its own thread pool, which the harness's limit does not reach.
        with mock.patch.dict(os.environ, OMP_NUM_THREADS="1"):
            ours_s, ours_db = seconds(restore), psnr(clean, restore())
        yield Comparison(
            f"{name}, 512×512, 50% salt-and-pepper",
            ours_s,
            "OpenCV FSR_FAST, given the mask",
            peer_s,
            target=10,
            note=f"{ours_db:.1f} dB against {psnr(clean, filled / 255):.1f} dB",
        )
