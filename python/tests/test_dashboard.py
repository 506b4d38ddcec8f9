"""`scot dashboard`, over HTTP and in a browser."""

import json
import shutil
import subprocess
from contextlib import closing, contextmanager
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


@contextmanager
def serving(history):
    command = ["scot", "dashboard", "--port", "0", "--history", history]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip().rstrip("/")
        finally:
            server.kill()


@pytest.fixture
def address(tuner, path):
    with serving(path) as address:
        yield address


@pytest.fixture
def browser(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with closing(Chromium(tmp_path / "profile")) as browser:
        yield browser


@pytest.fixture(params=["path", "url"])
def place(request):
    return request.getfixturevalue(request.param)


def shows(browser, text):
    browser.wait_for(f"document.querySelector('main').innerText.includes({json.dumps(text)})")


def search(browser, text):
    box = "document.getElementById('search')"
    browser.value(f"{box}.value = {json.dumps(text)}")
    browser.value(f"{box}.dispatchEvent(new Event('input', {{bubbles: true}}))")


def listed(browser):
    return browser.value("[...document.querySelectorAll('#rows tbody tr')].map(r => r.dataset.key)")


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


@pytest.mark.parametrize("width", [375, 1200])
def test_the_pages_follow_a_run_fit_the_screen_and_keep_text_as_text(
    tuner, address, browser, width
):
    browser.open(address, width)
    for link in ["/study?", "/task?", "/trial?", None]:
        assert browser.value("document.documentElement.scrollWidth") <= width
        assert browser.value("document.querySelectorAll('img, link').length") == 0
        assert MARKUP in browser.value("document.querySelector('main').textContent")
        if link:
            browser.open(
                browser.value(f"document.querySelector('a[href^=\"{link}\"]').href"), width
            )
    browser.open(browser.value("document.querySelector('nav a:last-child').href"), width)
    trial = tuner.ask()
    tuner.step(trial, 1, 0.5)
    browser.wait_for("document.getElementById('trials').textContent.includes('running')")
    tuner.tell(trial, -0.4321)
    browser.wait_for("document.getElementById('best').textContent.includes('0.4321')")
    loaded = browser.value("performance.getEntriesByType('resource').map(own => own.name)")
    assert loaded and all(name.startswith(address) for name in loaded)


def test_tasks_are_found_and_sorted_and_the_address_keeps_that(path, browser):
    history = History(path)
    for task in range(300):
        history.add_task("many", "minimize", f"t{task}", [({"x": task / 300}, -task)])
    with serving(path) as address:
        browser.open(f"{address}/study?study=many", 1200)
        assert len(listed(browser)) == 100
        search(browser, "T29")
        for _ in range(2):
            browser.value("document.querySelector('[data-sort]').click()")
        browser.open(browser.value("location.href"), 1200)
        assert listed(browser) == [f"t{task}" for task in [*range(299, 289, -1), 29]]


def test_a_very_long_task_comes_with_its_first_rows_and_then_sorts_them_all(path, browser):
    trials = [({"x": number / 6000}, abs(number - 5900)) for number in range(6000)]
    History(path).add_task("s", "minimize", "t", trials)
    with serving(path) as address:
        assert 'id="data"' not in fetch(address, "/task?study=s&task=t")[1]
        browser.open(f"{address}/task?study=s&task=t", 1200)
        browser.wait_for("document.getElementById('pages').textContent.includes('6000 of 6000')")
        browser.value("document.querySelector('[data-sort=\"2\"]').click()")
        assert listed(browser)[0] == "5900"


def test_chosen_trials_stand_side_by_side_with_their_exact_settings(path, browser):
    tuner = Tuner("s", SPACE, task="t", history=path, strategy="random")
    tuner.optimize(lambda params: params["x"], 30)
    report = path.with_name("report.html")
    tuner.history.report("s", "t", output=report)
    browser.open(report.as_uri(), 1200)
    search(browser, "x<0.4")
    low = [trial for trial in tuner.trials() if trial["params"]["x"] < 0.4]
    assert sorted(map(int, listed(browser))) == [trial["number"] for trial in low]
    assert browser.value("document.querySelectorAll('#lines polyline').length") == len(low)
    for trial in low[:2]:
        browser.value(f"document.querySelector('[data-pick=\"{trial['number']}\"]').click()")
    boxes = browser.value("[...document.querySelectorAll('#comparison pre')].map(b => b.innerText)")
    assert list(map(json.loads, boxes)) == [trial["params"] for trial in low[:2]]


def test_a_live_page_keeps_position_focus_and_selection(place, browser):
    tuner = Tuner("s", SPACE, task="t", history=place, strategy="random")
    tuner.optimize(loss := lambda params: params["x"], 2)
    with serving(place) as address:
        browser.open(f"{address}/task?study=s&task=t", 1200)
        browser.value(
            """window.held = document.querySelector('#trials .scroll');
            held.focus(); held.scrollIntoView();
            getSelection().selectAllChildren(document.querySelector('#row-1 td:last-child'))"""
        )
        state = "[held.getBoundingClientRect().top, document.activeElement == held, scrollY > 0]"
        before, selected = browser.value(state), browser.value("String(getSelection())")
        tuner.optimize(loss, 20)
        browser.wait_for("!!document.getElementById('row-21')")
        assert browser.value(state) == [pytest.approx(before[0], abs=1), True, True]
        assert browser.value("String(getSelection())") == selected != ""


def test_a_failed_trial_shows_its_log_and_a_killed_run_shows_as_interrupted(
    place, tmp_path, browser, monkeypatch
):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (tmp_path / "space.toml").write_text('[x]\ntype = "float"\nlow = 0.0\nhigh = 1.0')
    script = "[ {trial} = 0 ] && echo '<b>no</b> memory' && exit 3; echo {x}; sleep 100"
    flags = ["--space", "space.toml", "--study", "s", "--task", "t", "--history", place]
    with serving(place) as address:
        browser.open(f"{address}/", 1200)
        with subprocess.Popen(
            ["scot", "tune", *flags, "--", "sh", "-c", script], cwd=tmp_path
        ) as run:
            try:
                shows(browser, "1 running")
                browser.open(f"{address}/trial?study=s&task=t&number=0", 1200)
                browser.wait_for("document.getElementById('log')?.innerText.includes('<b>no</b>')")
                browser.open(f"{address}/", 1200)
                shows(browser, "1 running")
            finally:
                run.kill()
        shows(browser, "1 interrupted")


def test_an_open_page_follows_a_new_constraint_and_a_new_file(path, browser):
    def tuner(file, **options):
        return Tuner("s", SPACE, task="t", history=file, objectives=["loss:min"], **options)

    def best_is(value):
        browser.wait_for(f"document.getElementById('best')?.innerText.includes('{value}')")

    with serving(path) as address:
        browser.open(f"{address}/task?study=s&task=t", 1200)
        assert not path.exists()
        for x, size in [(0.111, 9), (0.222, 1)]:
            tuner(path).record({"x": x}, {"loss": x, "size": size})
        best_is(0.111)
        tuner(path, constraints=["size<=2"]).best()
        best_is(0.222)
        tuner(path.with_name("other.db")).record({"x": 0.333}, {"loss": 0.333})
        path.with_name("other.db").replace(path)
        best_is(0.333)
