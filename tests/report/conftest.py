import shutil
from urllib.parse import urlencode

import pytest
from report_samples import sample_result, settled

from l2g.report.page import write_report

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session")
def result():
    return sample_result()


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running, which other tests must not meet."""
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=OFFLINE).new_context()


@pytest.fixture
def visit(browser, result, tmp_path):
    """Write the report of some findings, and open it. The test fails on a request, a dialog or a logged error."""
    page, trouble, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))

    def visit(findings=None, **address):
        if findings or not path.exists():
            write_report(findings or result.findings, path)
        page.goto("about:blank")
        page.goto(path.as_uri() + (f"#{urlencode(address)}" if address else ""))
        return settled(page) if page.locator("#data").count() else page

    yield visit
    page.close()
    assert not trouble
