"""Kills workers and upgrades at random moments, and checks that nothing is lost or repeated.

    python tests/soak/soak.py --kills 1000 [--scot target/release/scot]

It needs Linux and the Python package. Each round has a new history, every other one of format 1,
with three workers of random kinds on it at a time. The status is 1 if any check fails.
"""

import argparse
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from scot_tuner import History

HERE = Path(__file__).resolve().parent
FORMAT_1 = HERE.parent / "history" / "fixtures" / "format-1.db"
KINDS = ["threads", "forks", "sqlite", "longer-sqlite", "ask", "tune"]
WORKERS, KILLS_A_ROUND, UPGRADES_A_ROUND = 3, 15, 10
FAULTS = [
    "results lost",
    "settings stored twice",
    "repeats without cause",
    "damaged files",
    "errors",
]


def rows(file: Path, sql: str) -> list[tuple[object, ...]]:
    with closing(sqlite3.connect(file)) as database:
        return database.execute(sql).fetchall()


def is_damaged(file: Path) -> bool:
    try:
        return rows(file, "PRAGMA integrity_check") != [("ok",)]
    except sqlite3.DatabaseError:
        return True


def old_trials(file: Path) -> object:
    return History(file, create=False).trials("svm", "wine")


def kill_upgrades(folder: Path, scot: str, chance: random.Random, counts: Counter[str]) -> None:
    """Aims each kill at the moment of the commit, which it finds by trial and error."""
    delay = 0.01
    for attempt in range(UPGRADES_A_ROUND):
        file = Path(shutil.copyfile(FORMAT_1, folder / f"old-{attempt}.db"))
        before = old_trials(file)
        command = [scot, "history", "upgrade", "--history", str(file)]
        upgrade = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        # The log appears when the file is opened.
        while not file.with_suffix(".db-wal").exists() and upgrade.poll() is None:
            pass
        time.sleep(delay * chance.random())
        upgrade.kill()
        was_killed = upgrade.wait() == -signal.SIGKILL
        counts["results lost"] += old_trials(file) != before
        counts["damaged files"] += is_damaged(file)
        is_new = rows(file, "PRAGMA user_version") != [(1,)]
        counts["kills"] += was_killed
        counts[f"upgrades killed {'after' if is_new else 'before'} their commit"] += was_killed
        delay *= 0.6 if is_new else 1.3
        History(file).upgrade()
        counts["results lost"] += old_trials(file) != before


def kill_workers(
    folder: Path, scot: str, chance: random.Random, counts: Counter[str]
) -> dict[int, int]:
    """Gives the time at which each process group was killed."""
    killed = {}

    def start() -> subprocess.Popen[bytes]:
        command = [sys.executable, str(HERE / "worker.py"), chance.choice(KINDS), scot]
        with (folder / "errors").open("a") as errors:
            return subprocess.Popen(command, cwd=folder, stderr=errors, start_new_session=True)

    workers = [start() for _ in range(WORKERS)]
    for left in reversed(range(KILLS_A_ROUND)):
        time.sleep(chance.uniform(0, 0.3))
        victim = workers.pop(chance.randrange(len(workers)))
        killed[victim.pid] = time.time_ns()
        os.killpg(victim.pid, signal.SIGKILL)
        victim.wait()
        counts["kills"] += 1
        if left >= WORKERS:
            workers.append(start())
    return killed


def check(folder: Path, killed: dict[int, int], counts: Counter[str]) -> None:
    def text(name: str) -> str:
        return (folder / name).read_text() if (folder / name).exists() else ""

    file = folder / "history.db"
    counts["damaged files"] += is_damaged(file)
    errors = re.findall(r"^(?:error|Traceback|thread).*", text("errors"), re.MULTILINE)
    counts["errors"] += len(errors)
    if errors:
        print(text("errors"), file=sys.stderr)
    trials = History(file).trials("soak", "t") if text("log") else []
    complete = [trial for trial in trials if trial["state"] == "complete"]
    stored = {trial["params"]["x"] for trial in complete if trial["value"] == trial["params"]["x"]}
    starts, acknowledged = defaultdict(list), set()
    for event, x, group, when in re.findall(
        r"^(\w+) (\S+) (\d+) (\d+);", text("log"), re.MULTILINE
    ):
        if event == "start":
            # A command that `scot tune` launched just before its death may note its start later.
            starts[float(x)].append((min(int(when), killed[int(group)]), int(group)))
            counts["starts noted after their worker's kill"] += int(when) > killed[int(group)]
        else:
            acknowledged.add(float(x))
    printed = {
        int(number) for number in re.findall(r"^t trial (\d+): \d", text("printed"), re.MULTILINE)
    }
    counts["results acknowledged to Python or by `scot tell`"] += len(acknowledged)
    counts["results printed by `scot tune`"] += len(printed)
    counts["results lost"] += len(acknowledged - stored) + len(
        printed - {trial["number"] for trial in complete}
    )
    # Each `scot tune` has a command of its own, so it checks the task with the stored best.
    reruns = Counter(trial["params"]["x"] for trial in trials if trial["origin"] == "rerun")
    distinct = len({trial["params"]["x"] for trial in trials})
    counts["settings stored twice"] += len(trials) - reruns.total() - distinct
    for x, runs in starts.items():
        is_lost = [killed[group] < when for (_, group), (when, _) in pairwise(sorted(runs))]
        counts["repeats after a kill"] += sum(is_lost)
        counts["repeats without cause"] += max(0, is_lost.count(False) - reruns[x])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scot", default=shutil.which("scot"))
    parser.add_argument("--fragile-locks", action="store_true", help="macOS's; needs a dev build")
    args = parser.parse_args()
    if args.fragile_locks:
        os.environ["SCOT_TEST_FRAGILE_LOCKS"] = "1"
    scot, chance = os.path.abspath(args.scot), random.Random(args.seed)
    counts = Counter(dict.fromkeys(FAULTS, 0))
    while counts["kills"] < args.kills:
        counts["rounds"] += 1
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            folder, is_old = Path(name), counts["rounds"] % 2
            (folder / "space.toml").write_text("x = { type = 'float', low = 0.0, high = 1.0 }")
            if is_old:
                kill_upgrades(folder, scot, chance, counts)
                before = old_trials(shutil.copyfile(FORMAT_1, folder / "history.db"))
            check(folder, kill_workers(folder, scot, chance, counts), counts)
            if is_old:
                counts["results lost"] += old_trials(folder / "history.db") != before
    print("\n".join(f"{count:8} {what}" for what, count in sorted(counts.items())))
    is_idle = not counts["results acknowledged to Python or by `scot tell`"]
    sys.exit(is_idle or any(counts[fault] for fault in FAULTS))


if __name__ == "__main__":
    main()
