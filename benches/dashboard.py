"""Times the dashboard in Chromium, on a study of 1,000 tasks and on a task of 10,000 trials.

PYTHONPATH=python/tests python benches/dashboard.py
"""

import random
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

import chromium

from scot_tuner import History, Tuner

NAMES = [f"x{axis}" for axis in range(8)]
LOADED = "performance.getEntriesByType('navigation')[0].loadEventEnd"
#: Reading a height makes the browser lay the page out.
SORTED = """{ const began = performance.now();
    document.querySelector('[data-sort="3"]').click();
    document.body.offsetHeight; performance.now() - began }"""


def trials(count: int, rng: random.Random) -> list[tuple[dict[str, float], float]]:
    settings = [{name: rng.random() for name in NAMES} for _ in range(count)]
    return [(own, sum((x - 0.4) ** 2 for x in own.values())) for own in settings]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file, rng = Path(folder, "history.db"), random.Random(0)
        history = History(file)
        for task in range(1000):
            history.add_task("wide", "minimize", f"t{task}", trials(30, rng))
        history.add_task("long", "minimize", "t", trials(10_000, rng))
        space = {name: {"type": "float", "low": 0.0, "high": 1.0} for name in NAMES}
        for study, name in (("wide", "t0"), ("long", "t")):
            Tuner(study, space, task=name, history=history).optimize(lambda _: 1.0, 1)
        command = ["scot", "dashboard", "--port", "0", "--history", str(file)]
        driver: Any = chromium
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
            closing(driver.Chromium(Path(folder, "profile"))) as browser,
        ):
            assert server.stdout
            address = server.stdout.readline().strip()
            for page in ("study?study=wide", "task?study=long&task=t"):
                times = []
                for _ in range(7):
                    browser.open(address + page, 1200)
                    browser.wait_for(LOADED)
                    served = browser.value(LOADED.replace("loadEventEnd", "responseEnd"))
                    times.append((served, browser.value(LOADED), browser.value(SORTED)))
                served, loaded, sort = map(median, zip(*times, strict=True))
                print(
                    f"{page:24} served {served:.0f} ms, shown {loaded:.0f} ms, sort {sort:.0f} ms"
                )
            server.kill()


if __name__ == "__main__":
    main()
