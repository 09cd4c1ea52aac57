"""The console over plain HTTP, with no browser."""

from html.parser import HTMLParser

from fastapi.testclient import TestClient

from kithguard import console
from kithguard.core.settings import GatewaySettings, ReviewSettings
from kithguard.detector.batching import BatchingDetector
from kithguard.gateway.catalog import Catalog
from kithguard.gateway.moderator import Moderator
from kithguard.review import moderations
from tests.registry.harness import Site
from tests.support.queues import result_of, submission

DEAF = "/console/communities/deaf"
HOSTILE = "\"'></textarea></title><img src=x onerror=alert(1)><script>alert(1)</script>{{7*7}}"


class Read(HTMLParser):
    """A page's tags, its words, and what each of its forms would send as it stands."""

    def __init__(self, response):
        super().__init__()
        self.tags, self.forms, self._words, self._textarea = [], {}, [], None
        self.feed(response.text.replace("\r\n", "\n").replace("\r", "\n"))
        self.words = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append((tag, attributes))
        if tag == "form":
            self._fields = self.forms[attributes["action"].partition("?")[0]] = {}
        elif tag == "textarea":
            self._textarea = self._fields.setdefault(attributes["name"], [""])
        elif tag == "input" and "name" in attributes:
            ticked = attributes["type"] in ("radio", "checkbox")
            if "checked" in attributes or not ticked:
                value = attributes.get("value", "on" if ticked else "").replace("\n", "")
                self._fields.setdefault(attributes["name"], []).append(value)

    def handle_endtag(self, tag):
        self._textarea = None

    def handle_data(self, text):
        self._words.append(text)
        if self._textarea:
            self._textarea[0] += text.replace("\n", "\r\n")


class Visitor:
    def __init__(self, http, token=None):
        """`http` is a client of the visitor's own, since it keeps the cookies."""
        self.http = http
        if token:
            assert self.post("/console/sign-in", {"token": token}, follow_redirects=False).status_code == 303

    def get(self, path, follow_redirects=True, **options):
        return self.http.get(path, follow_redirects=follow_redirects, **options)

    def read(self, path):
        response = self.get(path)
        assert response.status_code == 200, Read(response).words
        return Read(response)

    def form_key(self):
        return self.read("/console/sign-in").forms["/console/sign-in"]["form_key"]

    def post(self, path, fields=None, follow_redirects=True, **options):
        data = {"form_key": self.form_key()} | (fields or {})
        return self.http.post(path, data=data, follow_redirects=follow_redirects, **options)

    def submit(self, path, changes=None):
        """Sends the form of that page as a browser would, with some fields changed."""
        action = path.partition("?")[0]
        return self.post(action, self.read(path).forms[action] | (changes or {}))


def enqueue(site, prompt="a deaf teacher", image=None, harm="misplaced-aid"):
    item = submission(result_of(site.registry, "deaf", {harm: 0.9}), prompt=prompt, image=image)
    moderations.add(site.registry, ReviewSettings(), item)
    return item.verdict.id


def says(response, status, words=""):
    page = Read(response)
    assert (response.status_code, words in page.words) == (status, True), page.words
    return page


class Console(Site):
    """A registry and its console in this process, on a scripted engine."""

    def __init__(self, settings, engine):
        super().__init__(settings)
        self._engine = engine

    def __enter__(self):
        super().__enter__()
        self.http.portal.call(self._mount)
        return self

    def __exit__(self, *error):
        self.http.portal.call(self.moderator.aclose)
        super().__exit__(*error)

    async def _mount(self):
        self.moderator = Moderator(Catalog(), GatewaySettings(), BatchingDetector(self._engine, 32))
        self.app.include_router(console.routes(self.registry, self.moderator, self._changed))
        await self._changed()

    async def _changed(self):
        await self.moderator.catalog.update(self.registry.snapshot())

    def visitor(self, person=None):
        http = TestClient(self.app)
        # One event loop for all, as in a server.
        http.portal = self.http.portal
        return Visitor(http, person and person.token)
