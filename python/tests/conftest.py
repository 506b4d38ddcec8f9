import os
import subprocess
import uuid

import optuna
import pytest

optuna.logging.set_verbosity(optuna.logging.ERROR)


@pytest.fixture
def path(tmp_path):
    """Where a history file may go."""
    return tmp_path / "history.db"


@pytest.fixture
def url():
    """A new database on the server that `.ci/postgres` has started."""
    server, name = os.environ.get("SCOT_TEST_SERVER"), f"test_{uuid.uuid4().hex}"
    if not server:
        pytest.skip("needs a PostgreSQL server")
    subprocess.run(
        ["psql", "-q", f"{server}/postgres", "-c", f"CREATE DATABASE {name}"], check=True
    )
    return f"{server}/{name}"
