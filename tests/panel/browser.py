"""Chromium on the real `dsh web`."""

import json
import os
import shutil
from pathlib import Path

from tests.host.harness import BROWSER_ARGUMENTS

PATIENCE_MS = 30_000
IS_DARK = "getComputedStyle(document.querySelector('.dm-panel')).color.match(/\\d+/g).every(part => part > 200)"
# The texts whose contrast with all that is painted behind them is under 4.5:1, by WCAG's formula.
FAINT_TEXTS = """panel => {
  const pen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })
  const paint = (colour) => {
    pen.fillStyle = colour
    pen.fillRect(0, 0, 1, 1)
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
    const [r, g, b] = Array.from(pen.getImageData(0, 0, 1, 1).data, (part) => linear(part / 255))
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
  }
  const behind = (one) => one ? [...behind(one.parentElement), getComputedStyle(one).backgroundColor] : ['#fff']
  const hasText = (element) => element.placeholder || [...element.childNodes].some((node) => node.nodeValue?.trim())
  const shown = [...panel.querySelectorAll(':not([aria-disabled])')].filter((one) => one.checkVisibility())
  return shown.filter(hasText).flatMap((element) => {
    const ground = behind(element).map(paint).at(-1)
    const ink = paint(getComputedStyle(element, element.placeholder && '::placeholder').color)
    const ratio = Math.max(ground / ink, ink / ground)
    return ratio < 4.5 ? [`${element.className} ${element.textContent} ${ratio.toFixed(2)}`] : []
  })
}"""


def launch(playwright):
    """$CHROMIUM, else the one on PATH, else Playwright's own. None if there is none."""
    own = playwright.chromium.executable_path
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or (own if Path(own).exists() else None)
    return path and playwright.chromium.launch(executable_path=path, args=BROWSER_ARGUMENTS)


def logged_in(browser, web, **options):
    """A browser context with the host's cookie."""
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}, "locale": "en-US", **options})
    context.set_default_timeout(PATIENCE_MS)
    context.request.get(web.login)
    return context


def dismiss_notice(context, web):
    """The host shows its first-run notice until somebody has clicked it away."""
    with context.new_page() as page:
        page.goto(web.base)
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("button", name="Continue").wait_for(state="hidden")


def new_session(web, folder):
    workspace = web.rpc("workspace/create", request={"path": str(folder)})["workspace"]["workspaceId"]
    return web.rpc("session/create", request={"workspaceId": workspace})["sessionId"]


class Chat:
    """A page that shows one conversation."""

    def __init__(self, context, web, session):
        self.page, self.session, self.errors = context.new_page(), session, []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        current = json.dumps(json.dumps({"sessionId": session}))
        self.page.add_init_script(f"localStorage.setItem('dsh.sessions.current', {current})")
        self.page.goto(web.base)
        self.button, self.panel = self.page.locator(".dm-open"), self.page.locator(".dm-panel")
        self.rows, self.search = self.panel.locator(".dm-row"), self.panel.get_by_role("searchbox")
        self.toast, self.opened = self.panel.locator(".dm-toast").last, self.panel.locator(".dm-opened")
        self.button.wait_for()

    def open(self, tab=None):
        if not self.panel.is_visible():
            self.button.click()
        if tab:
            self.panel.get_by_role("tab", name=tab).click()
        return self.panel

    def press(self, name, within=None):
        (within or self.panel).get_by_role("button", name=name, exact=True).click()

    def choose(self, name):
        self.panel.get_by_role("radio", name=name).click()

    def row(self, text):
        return self.rows.filter(has_text=text)

    def send(self, text):
        box = self.page.locator("[contenteditable=true]")
        box.click()
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press("Enter")
        box.filter(has_not_text=text).wait_for()

    def setting(self, key):
        """A row of the settings card, with its group unfolded."""
        row = self.page.locator(f"[data-setting={key}]")
        row.wait_for(state="attached")
        if not row.is_visible():
            self.page.locator(".dm-group").filter(has=row).locator("summary").click()
        return row
