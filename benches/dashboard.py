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

PAGES = {
    "A study of 1,000 tasks": "study?study=wide",
    "A task of 10,000 trials": "task?study=long&task=t",
}
NAMES = [f"x{axis}" for axis in range(8)]
LOADED = "performance.getEntriesByType('navigation')[0].loadEventEnd"
SHOWN = f"Math.max({LOADED}, performance.getEntriesByName('first-contentful-paint')[0].startTime)"
#: Reading a height makes the browser lay the page out.
SORTED = """{ const began = performance.now();
    document.querySelector('[data-sort="3"]').click();
    document.body.offsetHeight; performance.now() - began }"""


def trials(count: int, rng: random.Random) -> list[tuple[dict[str, float], float]]:
    settings = [{name: rng.random() for name in NAMES} for _ in range(count)]
    return [(own, sum((x - 0.4) ** 2 for x in own.values())) for own in settings]


def main() -> None:
    # Chromium's children may still be writing when it has ended.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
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
            print("| Page | Served | Shown | Ready to sort | A sort |\n|---|---|---|---|---|")
            for title, page in PAGES.items():
                times = []
                for _ in range(7):
                    browser.open(address + page, 1200)
                    browser.wait_for(LOADED)
                    served = browser.value(LOADED.replace("loadEventEnd", "responseEnd"))
                    browser.wait_for("!!document.querySelector('[data-sort]')")
                    whole = browser.value("performance.now()")
                    times.append((served, browser.value(SHOWN), whole, browser.value(SORTED)))
                medians = map(median, zip(*times, strict=True))
                print(f"| {title} |", *(f"{own / 1000:.2f} s |" for own in medians))
            server.kill()


if __name__ == "__main__":
    main()
