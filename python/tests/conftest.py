import optuna
import pytest

optuna.logging.set_verbosity(optuna.logging.ERROR)


@pytest.fixture
def path(tmp_path):
    """Where a history file may go."""
    return tmp_path / "history.db"
