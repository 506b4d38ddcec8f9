"""`scot dashboard`, over HTTP and in a browser."""

import shutil
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from chromium import Chromium

from scot_tuner import History, Tuner

SPACE = {"x": {"type": "float", "low": 0.0, "high": 1.0}}
MARKUP = '<img src=x onerror=alert(1)> & "q" ?a=/#'


@pytest.fixture
def tuner(path):
    tuner = Tuner(MARKUP, SPACE, task=MARKUP, history=path)
    tuner.optimize(lambda params: params["x"], 3)
    return tuner


@pytest.fixture
def address(tuner, path):
    command = ["scot", "dashboard", "--port", "0", "--history", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.kill()


def fetch(address, target, method="GET", **headers):
    with closing(HTTPConnection(urlsplit(address).netloc)) as connection:
        connection.request(method, target, headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()


def test_it_only_reads_and_answers_only_to_its_own_name(address):
    assert address.startswith("http://127.0.0.1:")
    assert fetch(address, "/")[0] == fetch(address, "/", Host="localhost:9")[0] == 200
    for host in ["example.com", "localhost.example.com", "127.0.0.1.example.com:80", ""]:
        assert fetch(address, "/", Host=host)[0] == 403
    assert fetch(address, "/", "POST")[0] == 405
    assert fetch(address, "/study?study=none")[0] == fetch(address, "/../history.db")[0] == 404


def test_a_thousand_tasks_come_in_pages(address, path):
    history = History(path)
    for task in range(1000):
        history.add_task("many", "minimize", f"t{task}", [({"x": 0.5}, task)])
    first, second = (fetch(address, f"/study?study=many&page={page}")[1] for page in (1, 2))
    assert first != second and 20 < first.count("/task?") <= 200


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("width", [360, 1200])
def test_the_pages_follow_a_run_fit_the_screen_and_keep_text_as_text(
    tuner, address, tmp_path, width
):
    with closing(Chromium(tmp_path / "profile")) as browser:
        browser.open(address, width)
        for link in ["/study?", "/task?", None]:
            assert browser.value("document.documentElement.scrollWidth") <= width
            assert browser.value("document.querySelectorAll('img, link').length") == 0
            assert MARKUP in browser.value("document.querySelector('main').textContent")
            if link:
                browser.open(
                    browser.value(f"document.querySelector('a[href^=\"{link}\"]').href"), width
                )
        trial = tuner.ask()
        tuner.step(trial, 1, 0.5)
        browser.wait_for("document.getElementById('trials').textContent.includes('running')")
        tuner.tell(trial, -0.4321)
        browser.wait_for("document.getElementById('best').textContent.includes('0.4321')")
        loaded = browser.value("performance.getEntriesByType('resource').map(own => own.name)")
        assert loaded and all(name.startswith(address) for name in loaded)
