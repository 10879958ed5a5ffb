"""`format-1` is a results folder that the first release wrote, less all that can be redrawn.

It holds two sweeps and a search on 16×20 images. Never write it again with newer code.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from grainlab.lab import commands
from grainlab.lab.tracking.client import connect

STORED = Path(__file__).with_name("format-1")
NAMES = ["adhoc", "regions", "search-size"]


@pytest.fixture
def stored(project):
    return shutil.copytree(STORED, Path("out"), dirs_exist_ok=True)


@pytest.mark.parametrize("name", NAMES)
def test_a_report_is_redrawn_with_every_trial_table_and_picture(stored, name):
    files = json.loads((STORED / name / "run.json").read_text("utf-8"))["files"]
    assert commands.redraw(name, stored).complete
    assert {file.name for file in (stored / name).iterdir()} >= set(files)
    assert "Not shown" not in (stored / name / "report.md").read_text("utf-8")
    pd.testing.assert_frame_equal(
        *(pd.read_csv(root / name / "trials.csv") for root in (stored, STORED))
    )


def test_the_store_takes_new_trials_and_gives_mlflow_all_of_its_own(project, stored):
    project.write("later.yaml", "settings: {seed: 1}")
    assert list(project.run("later.yaml")["status"]) == ["ok"]
    assert len(project.links()) == len(NAMES) + 1
    for name in NAMES:
        (parent,), children = project.runs(name)
        assert parent.info.status == "FINISHED"
        trials = pd.read_csv(STORED / name / "trials.csv")
        metric = "accuracy" if name == "regions" else "mse"
        logged = {run.data.tags["grainlab.id"]: run.data.metrics[metric] for run in children}
        assert logged == pytest.approx(dict(zip(trials["trial"], trials[metric], strict=True)))
    for run in project.runs("regions")[1]:
        assert connect(stored).list_artifacts(run.info.run_id, "images")
