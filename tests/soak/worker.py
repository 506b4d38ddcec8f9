"""One worker of soak.py, which runs until it is killed: python worker.py KIND SCOT

It notes in `log` when it starts a setting, and when scot has acknowledged a result.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from itertools import islice

from scot_tuner import History, Tuner

KIND, SCOT = sys.argv[1:]
WHERE = ["--history", "history.db", "--study", "soak", "--task", "t", "--space", "space.toml"]
LOG = os.open("log", os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def note(event: str, x: float) -> None:
    os.write(LOG, f"\n{event} {x!r} {os.getpgrp()} {time.time_ns()};".encode())


def tuner_on(history: History) -> Tuner:
    # With random settings most of the time goes into storage, and every worker wants the same next.
    return Tuner("soak", "space.toml", task="t", history=history, strategy="random")


def work(tuner: Tuner, count: int | None = None) -> None:
    for trial in islice(iter(tuner.ask, None), count):
        assert trial
        note("start", trial["params"]["x"])
        tuner.tell(trial, trial["params"]["x"])
        note("stored", trial["params"]["x"])


def meddle() -> None:
    """Reads the history with Python's own SQLite, and copies its files."""
    while True:
        with closing(sqlite3.connect("history.db", timeout=60)) as database:
            database.execute("SELECT count(*) FROM trials").fetchall()
        for name in ("history.db", "history.db-shm"):
            with suppress(FileNotFoundError):
                shutil.copy(name, f"copy-{os.getpid()}")


def threads() -> None:
    tuner = tuner_on(History("history.db"))
    threading.Thread(target=work, args=(tuner,)).start()
    threading.Thread(target=work, args=(tuner_on(History("history.db")),)).start()
    work(tuner)


def forks() -> None:
    history = History("history.db")
    threading.Thread(target=work, args=(tuner_on(history),)).start()
    for _ in range(2):
        if os.fork() == 0:
            work(tuner_on(history))


def second_sqlite() -> None:
    tuner = tuner_on(History("history.db"))
    threading.Thread(target=meddle).start()
    work(tuner)


def longer_sqlite() -> None:
    """Python's SQLite outlives scot's handles, and would delete the log if it had no lock."""
    History("history.db")
    while True:
        with closing(sqlite3.connect("history.db", timeout=60)) as database:
            database.execute("SELECT count(*) FROM trials").fetchall()
            work(tuner_on(History("history.db")), 2)
            time.sleep(0.1)


def ask_and_tell() -> None:
    while True:
        trial = json.loads(subprocess.check_output([SCOT, "ask", *WHERE, "--strategy", "random"]))
        x = trial["params"]["x"]
        note("start", x)
        tell = [SCOT, "tell", str(trial["id"]), repr(x), *WHERE[:2]]
        subprocess.run(tell, check=True, stdout=subprocess.DEVNULL)
        note("stored", x)


def tune() -> None:
    start = f"printf '\\nstart %s {os.getpgrp()} %s;' {{x}} $(date +%s%N) >> log; echo scot: {{x}}"
    flags = ["--trials", "100000", "--jobs", "2", "--", "sh", "-c", start]
    run = subprocess.Popen([SCOT, "tune", *WHERE, *flags], stderr=subprocess.PIPE, text=True)
    for line in run.stderr or ():
        if line.startswith(("error", "thread")):
            sys.stderr.write(line)
        with open("printed", "a") as printed:
            printed.write(line)
    sys.exit("error: `scot tune` ended by itself")


{
    "threads": threads,
    "forks": forks,
    "sqlite": second_sqlite,
    "longer-sqlite": longer_sqlite,
    "ask": ask_and_tell,
    "tune": tune,
}[KIND]()
