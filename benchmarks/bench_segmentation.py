"""Segmenters run to convergence, beside scikit-fuzzy and plain NumPy.

Run as a script, it prints the peak memory of segmenting a 4096×4096 image into four classes.
"""

import resource
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
import skfuzzy
from harness import Comparison, seconds
from wide.peers.segmenters import PLAIN

import grainlab
from grainlab import noise
from grainlab.images.bundled import BUNDLED


def noisy_phantom(side: int) -> np.ndarray:
    """The four-level phantom under Gaussian noise of 80 grey levels, in 8 bits."""
    index, rng = np.arange(side) * 246 // side, np.random.default_rng(0)
    rows = (
        noise.gaussian(row[index], sigma=80, rng=rng)[0] for row in BUNDLED["four_levels"]()[index]
    )
    return np.array([np.rint(255 * row).astype(np.uint8) for row in rows])


def comparisons() -> Iterator[Comparison]:
    image = noisy_phantom(246)
    ours = {
        method: seconds(lambda method=method: grainlab.segment(image, 4, method), repeats=7)
        for method in ("kssfcm_s", "fcm", "auto")
    }
    # Its test on the norm of all changes is stricter than ours, so it gets our iteration count.
    count = grainlab.segment(image, 4, "fcm", details=True).iterations
    same_work = seconds(
        lambda: skfuzzy.cmeans(image.reshape(1, -1) / 255, 4, 2, 0, count + 1, seed=0)
    )
    plain = seconds(lambda: PLAIN["kssfcm_s"](image / 255, 4))

    job, note = "246×246, four classes", f"the peer stops after our FCM's {count} iterations"
    peer = "scikit-fuzzy's FCM"
    yield Comparison(f"kssfcm_s, {job}", ours["kssfcm_s"], peer, same_work, 5, note)
    yield Comparison(f"kssfcm_s, {job}", ours["kssfcm_s"], "NumPy transcription", plain, 10)
    yield Comparison(f"fcm on 8 bits, {job}", ours["fcm"], peer, same_work, 50, note)
    limit = "auto may take three times as long"
    yield Comparison(f"auto, {job}", ours["auto"], "our kssfcm_s", ours["kssfcm_s"], 1 / 3, limit)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        grainlab.segment(noisy_phantom(4096), 4, sys.argv[1])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(f"{sys.argv[1]}: {peak / 1e9:.2f} GB at most, for the whole process")
    else:
        for name in ("auto", "kssfcm_s"):
            subprocess.run([sys.executable, __file__, name], check=True)
