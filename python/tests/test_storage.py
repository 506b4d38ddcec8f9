"""A history beside another SQLite, and across forks. Each case runs as a program of its own."""

import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import optuna
import pytest

from scot_tuner import History

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's locks and fork")

PRELUDE = """
import os, shutil, signal, sqlite3, subprocess, sys, threading
from scot_tuner import History, Tuner
SPACE = {"x": {"type": "float", "low": 0, "high": 1}}
def tuner(history="h.db", task="t", **more):
    return Tuner("s", SPACE, task=task, history=history, strategy="random", **more)
def forked(work):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        work()
        os._exit(0)
    return child
"""


@pytest.fixture(params=["own", "fragile"])
def locks(request, monkeypatch):
    """The locks of Linux, and then those that macOS has."""
    if request.param == "fragile":
        monkeypatch.setenv("SCOT_TEST_FRAGILE_LOCKS", "1")


def run(folder, program):
    command = [sys.executable, "-c", PRELUDE + program]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def complete(folder):
    with closing(sqlite3.connect(folder / "h.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return {task["name"]: task["complete"] for task in History(folder / "h.db").tasks("s")}


@pytest.mark.parametrize(
    "meddling",
    [
        "other = sqlite3.connect('h.db'); other.execute('SELECT * FROM trials'); other.close()",
        "[shutil.copy(name, 'copy') for name in os.listdir() if name.startswith('h.db')]",
    ],
)
def test_nothing_is_lost_when_the_process_itself_opens_the_file(tmp_path, meddling, locks):
    colleague = PRELUDE + "tuner(task='other').optimize(len, 20)"
    done = run(
        tmp_path,
        f"""
own = tuner()
own.optimize(len, 5)
{meddling}
subprocess.run([sys.executable, "-c", {colleague!r}], check=True)
own.optimize(len, 10)
os.kill(os.getpid(), signal.SIGKILL)
""",
    )
    assert done.returncode == -9, done.stderr
    assert complete(tmp_path) == {"t": 15, "other": 20}


@pytest.mark.parametrize(
    "use", ["History('h.db').studies()", "tuner().optimize(len, 1)", "tuner(None, memory='h.db')"]
)
def test_another_sqlite_that_outlives_a_history_keeps_its_locks(tmp_path, use, locks):
    # With no locks, the reader would take itself for the last user, and delete the log.
    colleague = PRELUDE + "own = tuner(task='other'); own.optimize(len, 3)"
    killed = colleague + "; os.kill(os.getpid(), signal.SIGKILL)"
    done = run(
        tmp_path,
        f"""
tuner().optimize(len, 1)
reader = sqlite3.connect("h.db")
reader.execute("SELECT * FROM trials").fetchall()
for _ in range(30):
    {use}
assert len(os.listdir("/proc/self/fd")) < 15
for program in ({colleague!r}, {colleague!r}, {killed!r}):
    subprocess.run([sys.executable, "-c", program])
    reader.execute("SELECT * FROM trials").fetchall()
reader.close()
History("another.db").studies()
assert len(os.listdir("/proc/self/fd")) == 4
""",
    )
    assert done.returncode == 0, done.stderr
    assert complete(tmp_path)["other"] == 9


def test_another_sqlite_in_the_process_reads_while_results_are_stored(tmp_path, locks):
    done = run(
        tmp_path,
        """
worker = threading.Thread(target=tuner().optimize, args=(len, 400))
worker.start()
while worker.is_alive():
    other = sqlite3.connect("h.db", timeout=60)
    other.execute("SELECT count(*) FROM trials").fetchall()
    other.close()
""",
    )
    assert done.returncode == 0, done.stderr
    assert complete(tmp_path) == {"t": 400}


def test_a_new_history_leaves_no_log_behind(tmp_path, locks):
    assert run(tmp_path, "History('h.db')").returncode == 0
    assert [file.name for file in tmp_path.iterdir()] == ["h.db"]


def test_a_system_with_fragile_locks_and_no_sqlite3_is_told_so(tmp_path, monkeypatch):
    monkeypatch.setenv("SCOT_TEST_FRAGILE_LOCKS", "1")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs the program `sqlite3`" in run(tmp_path, "tuner()").stderr


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_an_import_leaves_the_locks_of_this_process_on_its_file(tmp_path, mode, locks):
    study = optuna.create_study(storage=f"sqlite:///{tmp_path}/optuna.db")
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1), 2)
    rival = "import sqlite3; sqlite3.connect('optuna.db', timeout=0).execute('BEGIN IMMEDIATE')"
    done = run(
        tmp_path,
        f"""
writer = sqlite3.connect("optuna.db")
writer.executescript("PRAGMA journal_mode = {mode}; BEGIN IMMEDIATE")
History().import_file("optuna.db", study="s", task="t")
subprocess.run([sys.executable, "-c", {rival!r}])
""",
    )
    assert done.returncode == 0 and "database is locked" in done.stderr, done.stderr


@pytest.mark.parametrize("handle", ["tuner(history)", "tuner()", "inherited"])
def test_forked_workers_store_everything_after_the_parent_lets_go(tmp_path, handle, locks):
    done = run(
        tmp_path,
        f"""
history = History("h.db")
inherited = tuner(history)
inherited.optimize(len, 1)
children = [forked(lambda: {handle}.optimize(len, 20)) for _ in range(2)]
del history, inherited
assert [os.waitpid(child, 0)[1] for child in children] == [0, 0]
""",
    )
    assert done.returncode == 0, done.stderr
    assert complete(tmp_path) == {"t": 41}


def test_a_child_neither_ends_its_parents_trial_nor_keeps_it_alive(tmp_path):
    done = run(
        tmp_path,
        """
own = [tuner()]
held = own[0].ask()
os.waitpid(forked(own.clear), 0)
assert tuner().ask()["id"] != held["id"]
parent = os.getpid()
def heir():
    while os.getppid() == parent:
        pass
    print(tuner().ask()["id"] == held["id"], flush=True)
forked(heir)
os._exit(0)
""",
    )
    assert done.stdout == "True\n", done.stderr


def test_a_fork_during_another_threads_work_never_hangs(tmp_path):
    done = run(
        tmp_path,
        """
busy, over = tuner(), threading.Event()
def work():
    while not over.is_set():
        busy.optimize(len, 1)
def child():
    tuner(busy_history, "child").optimize(len, 1)
    try:
        busy.best()
    except RuntimeError as error:
        assert "forked" in str(error)
busy_history = busy.history
threading.Thread(target=work).start()
statuses = [os.waitpid(forked(child), 0)[1] for _ in range(30)]
over.set()
assert statuses == [0] * 30, statuses
""",
    )
    assert done.returncode == 0, done.stderr
    assert complete(tmp_path)["child"] == 30


def test_a_fork_during_a_first_use_never_hangs(tmp_path):
    # What is set up on first use imports its module, so each import is a moment to fork at.
    done = run(
        tmp_path,
        """
import builtins
plain, statuses = builtins.__import__, {}
def tune():
    tuner(task="first").optimize(len, 1)
    tuner(task="second").optimize(len, 1)
def forking(name, *rest, **keywords):
    builtins.__import__ = plain
    if not any(statuses.values()):
        statuses[name] = os.waitpid(forked(tune), 0)[1]
    module = plain(name, *rest, **keywords)
    builtins.__import__ = forking
    return module
builtins.__import__ = forking
tune()
assert statuses and not any(statuses.values()), statuses
""",
    )
    assert done.returncode == 0, done.stderr


def test_a_result_that_no_disk_has_room_for_is_stored_once_there_is(tmp_path):
    done = run(
        tmp_path,
        """
import resource
own = tuner()
trial = own.ask()
resource.setrlimit(resource.RLIMIT_FSIZE, (0, -1))
assert own.tell(trial, 0.5)["value"] == 0.5
os.waitpid(forked(int), 0)
threading.Timer(1, resource.setrlimit, (resource.RLIMIT_FSIZE, (-1, -1))).start()
assert own.best()["value"] == 0.5
""",
    )
    assert done.returncode == 0 and "memory alone" in done.stderr, done.stderr


def test_ctrl_c_ends_a_wait_and_the_next_run_has_even_a_studys_first_result(tmp_path):
    done = run(
        tmp_path,
        """
import optuna
from scot_tuner.optuna import ScotSampler
study = optuna.create_study(sampler=ScotSampler("h.db", "s", "t"))
os.chmod("h.db", 0o640)
other = sqlite3.connect("h.db")
def objective(trial):
    if trial.number == 0:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(8, os.kill, (os.getpid(), signal.SIGINT)).start()
    return trial.suggest_float("x", 0, 1)
try:
    study.optimize(objective, 2)
except KeyboardInterrupt:
    assert os.stat("h.db-pending").st_mode & 0o777 == 0o640
    print("interrupted")
""",
    )
    assert done.stdout == "interrupted\n" and done.stderr.count("waiting") == 1, done.stderr
    assert complete(tmp_path) == {"t": 1}


def test_a_url_names_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert History("sqlite:///team.db").path == tmp_path / "team.db"
    monkeypatch.setenv("SCOT_HISTORY", "sqlite:///team.db")
    assert History.default(create=False).path == tmp_path / "team.db"
    assert not (tmp_path / "sqlite:").exists()


def test_an_optuna_database_is_imported_while_it_is_written(tmp_path):
    url, over = f"sqlite:///{tmp_path}/optuna.db", threading.Event()
    study = optuna.create_study(storage=url, sampler=optuna.samplers.RandomSampler())

    def objective(trial):
        return sum(trial.suggest_float(name, 0, 1) for name in "abc")

    def write():
        while not over.is_set():
            study.optimize(objective, 1)

    study.optimize(objective, 1)
    writer = threading.Thread(target=write)
    writer.start()
    try:
        counts = []
        while len(counts) < 200 or counts[-1] < 10:
            history = History()
            counts.append(history.import_file(url, study="s", task="t")["tasks"][0]["complete"])
            for trial in history.trials("s", "t"):
                assert trial["value"] == pytest.approx(sum(trial["params"].values()))
    finally:
        over.set()
        writer.join()
    assert counts == sorted(counts)


@pytest.mark.parametrize(
    "soak",
    [
        "soak.py --kills 60 --seed 1",
        "soak.py --kills 30 --seed 2 --fragile-locks",
        "outages.py --seconds 15 locked",
        "outages.py --seconds 15 down",
    ],
)
def test_a_short_soak_loses_nothing(soak, request):
    if "down" in soak:
        request.getfixturevalue("url")
    script, *words = soak.split()
    command = [sys.executable, Path(__file__).parents[2] / "tests" / "soak" / script, *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout + done.stderr
