"""The walk through a user's own filter, as docs/extending.md prints it."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]


def test_the_three_files_of_the_manual_give_a_report_and_a_method(project):
    manual = (ROOT / "docs/extending.md").read_text("utf-8")
    files = dict(re.findall(r"```(?:python|yaml)\n# (\S+)\n(.*?)```", manual, re.DOTALL))
    assert len(files) == 3
    for name, text in files.items():
        project.write(name, text)
    shipped = ROOT / "examples/own-method/experiments/my-filter.yaml"
    assert files["experiments/my-filter.yaml"] == shipped.read_text("utf-8")

    small = ("test=a.png", "seed=0,1", "--out", "out", "--jobs", "1")
    assert project.command("run", "my-filter", *small).returncode == 0
    assert "normalised\\_blur & " in Path("out/my-filter/psnr.tex").read_text("utf-8")
    assert "beats the growing median" in Path("out/my-filter/claims.csv").read_text("utf-8")
    assert Path("out/my-filter/curves.png").is_file()

    clean = np.asarray(Image.open("a.png"))
    salt = np.random.default_rng(0).random(clean.shape) < 0.1
    Image.fromarray(np.where(salt, 255, clean)).save("noisy.png")
    project.command("denoise", "noisy.png", "-o", "clean.png", "--method", "normalised_blur")
    assert np.abs(np.asarray(Image.open("clean.png"), int) - clean)[salt].mean() < 8
