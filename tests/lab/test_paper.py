"""The impulse paper's headline results, through the same path as `grainlab reproduce`."""

import numpy as np
import pandas as pd

import grainlab
from grainlab.lab.experiment import read_printed


def test_tasom_on_lena_and_peppers(project, shared_data):
    trials = grainlab.run(
        f"train={shared_data}/classic/lena.tif",
        f"test={shared_data}/classic/peppers.bmp",
        "classifier=tasom,oracle",
        "protocol=paper,pixel",
        "noise.density=range(0.1,0.7,0.1)",
        "seed=0,1,2",
        out="out",
    )
    psnr = trials.groupby(["protocol", "classifier", "noise.density"])["psnr"].mean()
    printed = pd.DataFrame(read_printed("impulse.table4")).set_index("noise.density")["psnr"]
    np.testing.assert_array_less(abs(psnr["paper", "tasom"] - printed), [2.5, 1.2, *[0.8] * 4])
    np.testing.assert_array_less(psnr["pixel", "oracle"] - psnr["pixel", "tasom"], 1.5)
