"""Many workers share a budget on PostgreSQL, while all that can go wrong around them does.

    source .ci/postgres && python tests/soak/server.py --workers 64

Workers are killed, the server crashes and restarts, and a relay in between cuts connections just
before or just after a commit. The status is 1 if any check fails.
"""

import argparse
import asyncio
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from scot_tuner import History, Tuner

SPACE = {"x": {"type": "float", "low": 0.0, "high": 1.0}}
CUT_SHARE = 0.02
FAULTS = ["results lost", "stored twice", "trials off the budget", "workers that failed"]


def work(url: str, budget: str, log: str) -> None:
    """Notes each result once it is acknowledged, and goes on until no trial is left to run."""
    tuner = Tuner("soak", SPACE, task="t", history=url, strategy="random", budget=int(budget))
    while True:
        if trial := tuner.ask():
            time.sleep(0.2 * trial["params"]["x"])
            # After a long cut the trial may have gone to another worker, which is an error here.
            with suppress(ValueError):
                tuner.tell(trial, trial["params"]["x"])
                with open(log, "a") as file:
                    file.write(f"{trial['number']}\n")
        elif all(trial["state"] != "running" for trial in tuner.trials()):
            return
        else:
            time.sleep(1)


async def relay(port: int | None, chance: random.Random, counts: Counter[str]) -> asyncio.Server:
    async def carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while message := await source.read(1 << 16):
                if b"COMMIT\0" in message and chance.random() < CUT_SHARE:
                    counts["connections cut at a commit"] += 1
                    break
                sink.write(message)
        sink.close()

    async def serve(asked: asyncio.StreamReader, worker: asyncio.StreamWriter) -> None:
        # The request and its answer both say COMMIT, so either may be lost.
        with suppress(OSError):
            answered, server = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(carry(asked, server), carry(answered, worker))
        worker.close()

    return await asyncio.start_server(serve, "127.0.0.1", 0, backlog=512)


async def soak(server: str, database: str, args: argparse.Namespace, log: Path) -> Counter[str]:
    chance, counts = random.Random(args.seed), Counter(dict.fromkeys(FAULTS, 0))
    port = (await relay(urlsplit(server).port, chance, counts)).sockets[0].getsockname()[1]
    url = f"postgresql://{urlsplit(server).username}@127.0.0.1:{port}/{database}?sslmode=disable"
    command = [sys.executable, __file__, "--work", url, str(args.trials), str(log)]
    workers = [await asyncio.create_subprocess_exec(*command) for _ in range(args.workers)]

    async def progress(share: float) -> None:
        while log.read_text().count("\n") < share * args.trials:
            if all(worker.returncode is not None for worker in workers):
                return
            await asyncio.sleep(0.02)

    for share in (0.3, 0.6):
        await progress(share)
        for _ in range(args.workers // 8):
            workers.pop(chance.randrange(len(workers))).kill()
            counts["workers killed"] += 1
        restart = shlex.split(os.environ["SCOT_TEST_PG_CTL"])
        await (await asyncio.create_subprocess_exec(*restart, "restart")).wait()
        counts["crashes of the server"] += 1
    for worker in workers:
        counts["workers that failed"] += await worker.wait() != 0
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=64)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.work:
        return work(*args.work)
    server, database = os.environ["SCOT_TEST_SERVER"], f"soak_{os.getpid()}"
    create = ["psql", "-q", f"{server}/postgres", "-c", f"CREATE DATABASE {database}"]
    subprocess.run(create, check=True)
    with tempfile.NamedTemporaryFile() as log:
        counts = asyncio.run(soak(server, database, args, Path(log.name)))
        acknowledged = list(map(int, log.read().split()))
    trials = History(f"{server}/{database}").trials("soak", "t")
    stored = {trial["number"] for trial in trials if trial["value"] == trial["params"]["x"]}
    counts["results acknowledged"] = len(acknowledged)
    counts["results lost"] = len(set(acknowledged) - stored)
    counts["stored twice"] = len(acknowledged) - len(set(acknowledged))
    counts["stored twice"] += len(trials) - len({trial["params"]["x"] for trial in trials})
    counts["trials off the budget"] = len(stored ^ set(range(args.trials)))
    print("\n".join(f"{count:8} {what}" for what, count in sorted(counts.items())))
    sys.exit(any(counts[fault] for fault in FAULTS))


if __name__ == "__main__":
    main()
