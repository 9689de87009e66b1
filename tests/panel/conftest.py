"""Each test process has one host and one browser. A test gets a new project, and the first settings back."""

import datetime as dt
import os
import shutil
import uuid
from types import SimpleNamespace

import msgspec
import pytest
from playwright.sync_api import expect, sync_playwright

from dsh_memory import panel
from dsh_memory.store import settings_file
from tests.host.harness import Home
from tests.host.stub_model import StubModel
from tests.panel import browser
from tests.world import ROUTE, ZONE, World


@pytest.fixture
def call(world):
    """The route without a host or a browser: what the page would be sent."""

    def ask(op, workspace=world.project, **body):
        host = SimpleNamespace(models=lambda: [ROUTE])
        answer = panel.handle(world.runtime, host, workspace, {"op": op, "sessionId": "s1", **body})
        return msgspec.json.decode(msgspec.json.encode(answer))

    return ask


@pytest.fixture(scope="package")
def chromium():
    with sync_playwright() as playwright:
        launched = browser.launch(playwright)
        if not launched:
            reason = "no Chromium: install it, or name it in CHROMIUM"
            pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
        expect.set_options(timeout=browser.PATIENCE_MS)
        yield launched


@pytest.fixture(scope="package")
def site(chromium, tmp_path_factory):
    with StubModel() as model, Home(tmp_path_factory.mktemp("site"), model) as home:
        home.env["PYTHONPATH"] = str(home.project("site"))
        with home.install("web", recallChars=1200).web() as web, browser.logged_in(chromium, web) as context:
            browser.dismiss_notice(context, web)
            yield SimpleNamespace(model=model, home=home, web=web, context=context)


@pytest.fixture
def live(site):
    """A world on the host's own home and clock, in which nothing is distilled unasked."""
    root = site.home.root
    for folder in (root / "project", site.home.path / "memory"):
        shutil.rmtree(folder, ignore_errors=True)
    for name in ("settings.json", "spend.json"):
        settings_file.path_of(site.home.path).with_name(name).unlink(missing_ok=True)
    site.model.answer = {}
    made = World(root)
    made.configure(distillEveryTurns=0)
    made.project, made.clock.time = (
        made.other_project(uuid.uuid4().hex),
        dt.datetime.now(ZONE) - dt.timedelta(minutes=1),
    )
    yield made
    made.runtime.close()


@pytest.fixture
def visit(site, live, chromium):
    """Opens a new conversation in the live project. `options` are those of a browser context."""
    chats, contexts = [], []

    def open_chat(**options):
        contexts.extend([browser.logged_in(chromium, site.web, **options)] if options else [])
        session = browser.new_session(site.web, live.project)
        chats.append(browser.Chat(contexts[-1] if options else site.context, site.web, session))
        return chats[-1]

    yield open_chat
    for opened in (*(chat.page for chat in chats), *contexts):
        opened.close()
    assert not [error for chat in chats for error in chat.errors]
