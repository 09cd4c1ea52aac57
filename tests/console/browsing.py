"""Chromium, driven by keyboard, and the checks that every page must pass."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program
from tests.support.processes import PATIENCE

DESKTOP = {"width": 1280, "height": 900}
# What a 1280 by 1024 window holds at 400%.
ZOOMED = {"width": 320, "height": 256}
_RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
_MOST_TABS = 200
_FOCUS = """target => {
    const focused = document.activeElement;
    const group = target.type === "radio" && focused.name === target.name;
    const ringed = focused === document.body || getComputedStyle(focused).outlineStyle !== "none";
    return {there: focused === target, group, ringed};
}"""
_CUT_OFF = """() => [...document.querySelectorAll("body *")]
    .filter(each => each.checkVisibility() && !each.closest("[tabindex='0'] *, .unseen, .skip"))
    .filter(each => each.getBoundingClientRect().right > document.documentElement.clientWidth + 1)
    .map(each => each.outerHTML.slice(0, 80))"""
# Forced colours take backgrounds away, so whatever they alone marked out needs an edge.
_EDGELESS = """() => [...document.querySelectorAll("button, .button, .badge, .panel, textarea, [type=text]")]
    .filter(each => each.checkVisibility())
    .filter(each => !parseFloat(getComputedStyle(each).borderLeftWidth))
    .map(each => each.outerHTML.slice(0, 80))"""


@contextmanager
def chromium():
    path = program("chromium")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


class Typist:
    """Someone with a browser of their own, and no mouse."""

    def __init__(self, browser, url):
        self.url = url
        self.page = browser.new_context(viewport=DESKTOP, base_url=url).new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.trouble = []
        self.page.on("request", self._note_request)
        self.page.on("pageerror", lambda error: self.trouble.append(str(error)))
        self.page.on("console", self._note_message)

    def _note_request(self, request):
        if not request.url.startswith((f"{self.url}/", "data:")):
            self.trouble.append(f"Asked for {request.url}")

    def _note_message(self, message):
        if "Content Security Policy" in message.text:
            self.trouble.append(message.text)

    def sign_in(self, token):
        self.page.goto("/console")
        self.type("Your token", token)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")
        return self

    def reach(self, target):
        """Tabs to it, and sees the focus at every stop on the way."""
        element = target.first.element_handle()
        focus = element.evaluate(_FOCUS)
        for _ in range(_MOST_TABS):
            if focus["there"]:
                return
            self.page.keyboard.press("ArrowDown" if focus["group"] else "Tab")
            focus = element.evaluate(_FOCUS)
            assert focus["ringed"]
        raise AssertionError(f"The keyboard does not reach {target}")

    def type(self, label, text):
        self.reach(self.page.get_by_label(label, exact=True))
        self.page.keyboard.insert_text(text)

    def choose(self, group, option):
        self.reach(self.page.get_by_role("group", name=group, exact=True).get_by_label(option, exact=True))
        self.page.keyboard.press("Space")

    def unfold(self, words):
        self.reach(self.page.locator("summary", has_text=words))
        self.page.keyboard.press("Enter")

    def attach(self, label, files):
        self.reach(self.page.get_by_label(label, exact=True))
        with self.page.expect_file_chooser() as chooser:
            self.page.keyboard.press("Space")
        chooser.value.set_files(files)

    def press(self, name, role="button"):
        self.reach(self.page.get_by_role(role, name=name, exact=True))
        self.page.keyboard.press("Enter")

    def go(self, name, role="link"):
        with self.page.expect_navigation():
            self.press(name, role)

    def submit(self, name):
        self.go(name, "button")

    def hears(self, words):
        expect(self.page.get_by_role("status")).to_contain_text(words)

    def is_on(self, words):
        expect(self.page.locator(":focus")).to_contain_text(words)


def faults(page):
    """What is wrong with the page as it stands: in light, in the dark, at 400% and in forced colours."""
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.evaluate(Axe().axe_script)
    found = _violations(page, "light", {"type": "tag", "values": _RULES})
    # Two modes in one run, since each run of axe is slow.
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(ZOOMED)
    found += _violations(
        page, "dark", ["color-contrast", "link-in-text-block", "target-size", "scrollable-region-focusable"]
    )
    found += [f"400%: cut off: {each}" for each in page.evaluate(_CUT_OFF)]
    page.emulate_media(forced_colors="active")
    found += [f"forced colours: no edge: {each}" for each in page.evaluate(_EDGELESS)]
    page.emulate_media(color_scheme="light", forced_colors="none")
    page.set_viewport_size(DESKTOP)
    return found


def _violations(page, mode, rules):
    options = {"runOnly": rules, "resultTypes": ["violations"], "preload": False}
    violations = page.evaluate("async options => (await axe.run(options)).violations", options)
    return [f"{mode}: {each['id']}: {node['html'][:120]}" for each in violations for node in each["nodes"]]
