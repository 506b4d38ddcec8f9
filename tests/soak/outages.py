"""Takes a history away from workers that are training, and checks that it costs no training.

    source .ci/postgres && python tests/soak/outages.py --seconds 60 locked down silent

`locked` is a SQLite file whose write lock another program holds. `down` is a server that has
crashed, and `silent` one whose network carries nothing. There are three workers of each kind.
Late in the outage one is killed and one gets Ctrl-C. The status is 1 if any check fails.
"""

import argparse
import json
import os
import shlex
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scot_tuner import History

KINDS = ["tune", "ask", "tuner", "sampler", "search"]
FAULTS = [
    "results lost",
    "results stored twice",
    "curves or metrics lost",
    "trainings cut short",
    "trainings held up",
    "workers that failed",
    "workers that ignored Ctrl-C",
]
#: A result is safe this many seconds after its training, unless the machine is very busy.
SAFE_AFTER = 7
FLOWING = threading.Event()


def relay(port: int | None) -> int:
    """Gives a port that leads to the server's while `FLOWING` is set."""
    listener = socket.create_server(("127.0.0.1", 0))

    def carry(source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while (message := source.recv(1 << 16)) and FLOWING.wait():
                sink.sendall(message)
        FLOWING.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def serve() -> None:
        while True:
            ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
            for pair in (ends, ends[::-1]):
                threading.Thread(target=carry, args=pair, daemon=True).start()

    FLOWING.set()
    threading.Thread(target=serve, daemon=True).start()
    return int(listener.getsockname()[1])


def new_history(outage: str, folder: Path) -> str:
    if outage == "locked":
        return str(folder / "history.db")
    server, database = os.environ["SCOT_TEST_SERVER"], f"{outage}_{os.getpid()}"
    create = ["psql", "-q", f"{server}/postgres", "-c", f"CREATE DATABASE {database}"]
    subprocess.run(create, check=True)
    port = urlsplit(server).port
    return f"{server}/{database}".replace(
        f":{port}", f":{port if outage == 'down' else relay(port)}"
    )


@contextmanager
def away(outage: str, history: str) -> Iterator[None]:
    if outage == "locked":
        with closing(sqlite3.connect(history, timeout=60)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield
    elif outage == "down":
        control = shlex.split(os.environ["SCOT_TEST_PG_CTL"])
        subprocess.run([*control, "stop"], check=True)
        try:
            yield
        finally:
            subprocess.run([*control, "start"], check=True)
    else:
        FLOWING.clear()
        yield
        FLOWING.set()


def events(folder: Path) -> list[Any]:
    return [json.loads(line) for line in (folder / "log").read_text().splitlines()]


def play(outage: str, history: str, folder: Path, seconds: float, counts: Counter[str]) -> Any:
    """Gives the time at which each worker was signalled."""

    def start(kind: str, study: str, length: float, trials: int) -> subprocess.Popen[bytes]:
        words = [Path(__file__).resolve().with_name("trainer.py"), kind, history, study]
        command = [sys.executable, *map(str, [*words, length, trials])]
        with (folder / "output").open("a") as output:
            return subprocess.Popen(
                command, cwd=folder, stdout=output, stderr=output, start_new_session=True
            )

    def await_training(workers: list[subprocess.Popen[bytes]]) -> None:
        while any(
            worker.poll() is None and worker.pid not in {event[3] for event in events(folder)}
            for worker in workers
        ):
            time.sleep(0.1)

    killed, interrupted = ([start(k, f"{k}-{end}", 2, 10_000) for k in KINDS] for end in "ab")
    await_training(killed + interrupted)
    survivors = [start(kind, kind, 0.7 * seconds, 2) for kind in KINDS]
    # One trains right through the outage, and its rival would take its trials if it seemed dead.
    survivors += [start("tuner", "shared", 1.5 * seconds, 1), start("tuner", "shared", 1, 15)]
    await_training(survivors)
    signalled = {}
    try:
        with away(outage, history):
            end = time.time() + seconds
            time.sleep(seconds - 5)
            for workers, sign in ((killed, signal.SIGKILL), (interrupted, signal.SIGINT)):
                for worker in workers:
                    counts["workers that failed"] += worker.poll() is not None
                    signalled[worker.pid] = time.time()
                    with suppress(ProcessLookupError):
                        os.killpg(worker.pid, sign)
            for worker in interrupted:
                try:
                    worker.wait(30)
                except subprocess.TimeoutExpired:
                    counts["workers that ignored Ctrl-C"] += 1
            counts["ms until the last Ctrl-C took effect"] = int(1000 * (time.time() - end + 5))
            time.sleep(max(0, end - time.time()))
        counts["workers that failed"] += sum(worker.wait(300) != 0 for worker in survivors)
    finally:
        for worker in killed + interrupted + survivors:
            worker.kill()
    return signalled


def check(history: str, folder: Path, signalled: Any, seconds: float, counts: Counter[str]) -> None:
    log, stored, own = events(folder), Counter[Any](), History(history)
    for study in {event[1] for event in log}:
        for task in own.tasks(study):
            for trial in own.trials(study, task["name"]):
                if trial["state"] != "complete":
                    continue
                x, kind = trial["params"]["x"], study.split("-")[0]
                stored[study, x] += trial["value"] == x
                curve = [] if kind == "search" else [[step, x + step] for step in range(10)]
                is_whole = list(map(list, trial["curve"])) == curve and (
                    kind in ("sampler", "search") or trial["metrics"].get("double") == 2 * x
                )
                counts["curves or metrics lost"] += not is_whole
    ended, owed = Counter[Any](), Counter[Any]()
    for event, study, x, worker, when, pause in log:
        is_end = event == "end"
        ended[study, x] += is_end
        owed[study, x] += is_end and when + SAFE_AFTER < signalled.get(worker, float("inf"))
        counts["trainings cut short"] += (worker not in signalled) * (-1 if is_end else 1)
        counts["trainings held up"] += pause > 0.8 * seconds
        longest = "ms of the longest wait in a step"
        counts[longest] = max(counts[longest], int(1000 * pause))
    counts["trainings that ended"] = ended.total()
    counts["results lost"] = (owed - stored).total()
    counts["results stored twice"] = (stored - ended).total()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outages", nargs="+", choices=["locked", "down", "silent"])
    parser.add_argument("--seconds", type=float, default=60)
    args, has_failed = parser.parse_args(), False
    for outage in args.outages:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            folder, counts = Path(name), Counter(dict.fromkeys(FAULTS, 0))
            os.environ["XDG_DATA_HOME"] = name
            (folder / "space.toml").write_text("x = { type = 'float', low = 0.0, high = 1.0 }")
            (folder / "log").touch()
            history = new_history(outage, folder)
            signalled = play(outage, history, folder, args.seconds, counts)
            check(history, folder, signalled, args.seconds, counts)
            if any(counts[fault] for fault in FAULTS) or not counts["trainings that ended"]:
                has_failed = True
                print((folder / "output").read_text(), file=sys.stderr)
        print(outage, *(f"{count:8} {what}" for what, count in sorted(counts.items())), sep="\n")
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
