import importlib.metadata
import subprocess
import sys

import pytest


def test_importing_and_help_load_nothing_heavy():
    code = (
        "import sys, grainlab.cli\n"
        "grainlab.cli.app(['--help'], standalone_mode=False)\n"
        "sys.exit(' '.join({'numpy', 'hydra', 'mlflow', 'pandas'} & set(sys.modules)) or None)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert "reproduce" in done.stdout


@pytest.mark.parametrize("arguments", [["run", "filter.size=4"], ["report", "nothing"], ["ui"]])
def test_a_wrong_call_prints_one_line_and_exits_with_2(project, arguments):
    done = project.command(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: ")
    assert done.stderr.count("\n") == 1
    assert not (project.path / "results").exists()


def test_version(project):
    assert project.command("--version").stdout.split()[1] == importlib.metadata.version("grainlab")


def test_list_shows_the_users_options_beside_ours(project):
    listed = project.command("list").stdout
    for name in ("classifiers", "tasom", "extremes", "shift", "search:", "astronaut"):
        assert name in listed


def test_reproduce_plans_the_papers_experiments_and_table_2(project):
    done = project.command("reproduce", "--dry-run")
    names = {line.split(":")[0] for line in done.stdout.splitlines()}
    assert {"classifiers", "filters", "features", "search-tasom"} <= names
    assert not (project.path / "results").exists()
