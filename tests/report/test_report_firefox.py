"""The report in headless Firefox, driven over WebDriver BiDi, since Playwright needs a build of its own."""

import itertools
import json
import shutil
import subprocess
import time

import pytest
from report_samples import sample_result

from l2g.report.page import write_report

client = pytest.importorskip("websockets.sync.client")

ENTER = "\ue007"
OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
}


class Tab:
    def __init__(self, socket):
        self.socket, self.numbers, self.logged = socket, itertools.count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(timeout=60)))["type"] == "event":
            self.logged.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def do(self, method, **params):
        return self.send(method, context=self.context, **params)

    def value(self, code):
        done = self.send("script.evaluate", expression=code, target={"context": self.context}, awaitPromise=True)
        assert done["type"] == "success", done
        return done["result"].get("value")

    def shows(self, selector, words):
        code = f"document.querySelector('[aria-busy=false] {selector}')?.textContent ?? ''"
        deadline = time.monotonic() + 20
        while words not in (text := self.value(code)):
            assert time.monotonic() < deadline, (text, self.logged)
            time.sleep(0.05)

    def type(self, keys):
        strokes = [{"type": move, "value": key} for key in keys for move in ("keyDown", "keyUp")]
        self.do("input.performActions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def click(self, selector):
        self.value(f"document.querySelector('{selector}').click()")


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("needs Firefox on PATH")
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in OFFLINE.items()))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as firefox:
        try:
            address = next(line.split()[-1] for line in firefox.stderr if "BiDi listening" in line)
            with client.connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Tab(socket)
        finally:
            firefox.terminate()


def test_search_history_genes_and_a_phone_work_in_firefox(tab, tmp_path):
    write_report(sample_result().findings, tmp_path / "report.html")
    tab.do("browsingContext.navigate", url=(tmp_path / "report.html").as_uri(), wait="complete")
    tab.shows("#why", "Log-odds")
    tab.type(f"/rs629301{ENTER}")
    tab.shows("#locus-title", "sort1 in LDL")
    tab.shows("#figure", "eQTL (liver)")

    tab.click("#clear")
    tab.shows("#shown", "1\N{EN DASH}12 of")
    tab.click("#locus-back")
    assert "study=LDL&locus=sort1" not in tab.value("location.hash")
    tab.value("history.back()")
    tab.shows("#locus-title", "sort1 in LDL")

    tab.click("#view-genes")
    tab.type(f"/ENSG00000134243{ENTER}")
    tab.shows("#gene-title", "SORT1")
    tab.do("browsingContext.reload", wait="complete")
    tab.shows("#table tbody", "SORT1")
    assert tab.value("document.getElementById('search').value") == "ENSG00000134243"

    tab.do("browsingContext.setViewport", viewport={"width": 360, "height": 700})
    tab.click("#calls a")
    tab.shows("#why", "Why SORT1")
    assert tab.value("[...document.querySelectorAll('html, .scroll')].every(e => e.scrollWidth <= e.clientWidth)")
    assert not tab.logged
