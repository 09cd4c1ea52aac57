"""A registry behind its routes, with a clock that a test can move."""

import base64
import io
import time

import yaml
from fastapi.testclient import TestClient
from PIL import Image

from kithguard.cli.api import routes
from kithguard.evaluation.preview import ModelPreviewer
from kithguard.gateway.routing import ordinary_share
from kithguard.registry.service import Registry
from kithguard.transport.http import create_app

ADMIN = "admin-token-for-tests"
DAY = 24 * 3600
HOME = "/v1/communities/deaf"


def guideline(community="deaf", title="Deaf people", **fields):
    question = {"ask": "Is there a hearing aid on a forehead?", "safe": "no"}
    harms = [{"id": "misplaced-aid", "title": "A misplaced hearing aid", "questions": [question]}]
    return {
        "id": community,
        "title": title,
        "applies": {"prompt_mentions": ["deaf"]},
        "harms": harms,
    } | fields


def png(colour="red"):
    file = io.BytesIO()
    Image.new("RGB", (16, 16), colour).save(file, "PNG")
    return file.getvalue()


def expect(status, response, saying=""):
    assert response.status_code == status, response.text
    assert saying in response.text
    return response.json() if response.content.startswith((b"{", b"[")) else response.content


class Person:
    def __init__(self, http, token, token_id=None):
        self.http, self.token, self.id = http, token, token_id

    def call(self, method, path, headers=None, **options):
        authorization = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return self.http.request(method, path, headers=authorization | (headers or {}), **options)

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, **options):
        return self.call("POST", path, **options)

    def send(self, data, **options):
        return self.post(f"/v1/communities/{data['id']}/versions", content=yaml.safe_dump(data), **options)

    def draft(self, **fields):
        return expect(201, self.send(guideline(**fields)))["version"]

    def approve(self, version, community="deaf"):
        return self.post(f"/v1/communities/{community}/versions/{version}/approve")

    def publish(self, version, community="deaf"):
        return self.post(f"/v1/communities/{community}/versions/{version}/publish")

    def release(self, community="deaf", **fields):
        return expect(200, self.publish(self.draft(community=community, **fields), community))["version"]

    def roll_back(self, version):
        return self.post(f"{HOME}/rollback", json={"version": version})

    def ask_for_token(self, name, role="maintainer", community="deaf", **fields):
        community = community if role in ("maintainer", "reviewer") else None
        return self.post("/v1/tokens", json={"name": name, "role": role, "community": community} | fields)

    def invite(self, *arguments, **fields):
        return self.holder_of(self.ask_for_token(*arguments, **fields))

    def holder_of(self, response):
        made = expect(201, response)
        return Person(self.http, made["token"], made["id"])

    def revoke(self, other):
        return self.call("DELETE", f"/v1/tokens/{other.id}")

    def add_example(self, image, labels, community="deaf", **fields):
        body = {"image": base64.b64encode(image).decode(), "labels": labels} | fields
        return self.post(f"/v1/communities/{community}/examples", json=body)

    def published(self):
        return expect(200, self.get(HOME))

    def status(self):
        return expect(200, self.get(f"{HOME}/status"))


class Site:
    def __init__(self, settings, moderator=None):
        self.settings, self.later, self.changes = settings, 0.0, 0
        self.registry = Registry.open(
            settings, ordinary_share=ordinary_share, clock=lambda: time.time() + self.later
        )
        self.app = create_app()
        self.app.include_router(routes(self.registry, ModelPreviewer(moderator), self._changed))
        self.http = TestClient(self.app)
        self.admin = Person(self.http, ADMIN)

    def __enter__(self):
        self.http.__enter__()
        return self

    def __exit__(self, *error):
        self.http.__exit__(*error)
        self.registry.close()

    async def _changed(self):
        self.changes += 1

    def with_maintainers(self, count, **fields):
        """Publishes version 1 of `deaf`, and returns its maintainers."""
        self.admin.release()
        people = [self.admin.invite("first-maintainer", **fields)]
        if count > 1:
            people.append(people[0].invite("second-maintainer", **fields))
        if count > 2:
            expect(409, people[0].ask_for_token("third-maintainer"))
            people.append(people[1].invite("third-maintainer"))
        return people
