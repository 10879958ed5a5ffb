"""Opening MLflow: SQLite in the results folder, unless ``MLFLOW_TRACKING_URI`` says otherwise."""

import contextlib
import os
import re
import sqlite3
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlflow import MlflowClient

QUIET = {
    # MLflow reports usage and fetches a model catalogue unless it is told not to.
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    # Its faults reach us as exceptions, which we report in one line.
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # A server that is down is caught up later, so waiting minutes for it gains nothing.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
}
"""Environment variables that are set unless the user set them."""

DATABASE, ARTIFACTS = "mlflow.db", "mlartifacts"


def user_uri() -> str | None:
    """The tracking store that the user asked for, if any."""
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def sqlite_uri(path: Path) -> str:
    """The address of a SQLite file, whatever characters its path has."""
    return "sqlite:///" + path.resolve().as_posix().replace("%", "%25").replace("?", "%3F")


def connect(root: Path) -> "MlflowClient":
    """A client for a results folder. Its own database is created or relocated if need be."""
    for name, value in QUIET.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    if uri := user_uri():
        return MlflowClient(uri)
    database = root / DATABASE
    if not database.exists():
        _create(database)
    _relocate(database)
    return MlflowClient(sqlite_uri(database))


def _create(database: Path) -> None:
    """Build the schema aside, because MLflow cannot open one whose creation was cut short."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    database.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="mlflow.db-new-", dir=database.parent) as folder:
        draft = Path(folder, database.name)
        artifacts = (database.parent / ARTIFACTS).resolve().as_uri()
        SqlAlchemyStore(sqlite_uri(draft), artifacts).engine.dispose()
        draft.replace(database)


def _relocate(database: Path) -> None:
    """Point the absolute artifact paths that MLflow stores at the folder's present place."""
    here = (database.parent / ARTIFACTS).resolve().as_uri()
    with contextlib.closing(sqlite3.connect(database, timeout=60)) as db, db:
        query = "SELECT artifact_location FROM experiments WHERE experiment_id = 0"
        there = db.execute(query).fetchone()[0].removesuffix("/0")
        if there == here or not there.endswith(ARTIFACTS):
            return
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            db.execute(
                f"UPDATE {table} SET {column} = :here || substr({column}, length(:there) + 1) "
                f"WHERE substr({column}, 1, length(:there)) = :there",
                {"here": here, "there": there},
            )


def experiment_id(client: "MlflowClient", root: Path, name: str) -> str:
    """The experiment called `name`, created or restored if need be."""
    found = client.get_experiment_by_name(name)
    if found is not None:
        if found.lifecycle_stage != "active":
            client.restore_experiment(found.experiment_id)
        return found.experiment_id
    location = None
    if not client.tracking_uri.startswith(("http:", "https:", "databricks")):
        location = (root / ARTIFACTS / safe_key(name).replace("/", "_")).resolve().as_uri()
    # The tag makes the UI open on runs, not on its pages for language models.
    tags = {"mlflow.experimentKind": "custom_model_development"}
    return client.create_experiment(name, location, tags)


def safe_key(name: str) -> str:
    """A name with only the characters that MLflow allows in a key."""
    parts = (
        re.sub(r"[^\w\-. ]", "_", part.replace(",", "").replace("%", " percent")).strip(". ")
        for part in name.split("/")
    )
    return "/".join(part or "_" for part in parts)[:240]
