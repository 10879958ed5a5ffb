"""An empty trial, swept the usual way: `hydra --multirun` with MLflow's fluent calls."""

import argparse
import os

import hydra
from omegaconf import DictConfig

from grainlab.lab.tracking.client import QUIET

os.environ |= QUIET
# Since Python 3.14, argparse checks help texts as they are added, and refuses one of Hydra's.
argparse.ArgumentParser._check_help = lambda self, action: None


@hydra.main(version_base="1.3")
def trial(config: DictConfig) -> None:
    import mlflow

    mlflow.set_tracking_uri("sqlite:///usual.db")
    mlflow.set_experiment("usual")
    with mlflow.start_run():
        # As many values as one of our rows holds, in two batched calls.
        mlflow.log_params({f"setting{index}": config.seed for index in range(16)})
        mlflow.log_metrics({f"metric{index}": 1.0 for index in range(14)})


if __name__ == "__main__":
    trial()
