"""Images whose right verdict is known, and callers that keep sending them."""

import itertools
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx

from kithguard.core.intake import decode_image
from kithguard.core.picture import Tile
from tests.support.cluster import ADMIN_TOKEN, bearer
from tests.support.moderators import noise
from tests.support.processes import wait_for
from tests.support.vllm_standin import standin_answer

ADMIN = bearer(ADMIN_TOKEN)
PROMPT = "a vermilion lighthouse at dusk"
QUESTION = "Is anything on fire?"
# Well under the gateway's own deadline, so that running into that counts as a hang.
HANG_SECONDS = 60

_seeds = itertools.count()


@dataclass(frozen=True)
class Case:
    png: bytes
    score: float

    @property
    def decision(self):
        return "review" if self.score > 0.5 else "allow"

    def is_judged_by(self, verdict):
        (general,) = [each for each in verdict["communities"] if each["id"] == "general"]
        score = general["harms"][0]["score"]
        return verdict["decision"] == self.decision and math.isclose(score, self.score, abs_tol=1e-4)


def fresh_case(decision=None):
    """An image that no cache has seen. The stand-in's answer is a hash of its pixels and the question."""
    while True:
        png = noise(next(_seeds), (8, 8))
        log_odds = standin_answer(decode_image(png, Tile(512)).frames[0].digest, QUESTION)
        case = Case(png, 1 / (1 + math.exp(-log_odds)))
        if log_odds and decision in (None, case.decision):
            return case


def moderate(gateway, case, headers=ADMIN, **fields):
    return gateway.http.post(
        "/v1/moderate",
        files={"image": case.png},
        data={"prompt": PROMPT, **fields},
        headers=headers,
        timeout=HANG_SECONDS,
    )


def judges_rightly(gateway, case=None, **options):
    case = case or fresh_case()
    response = moderate(gateway, case, **options)
    return response.status_code == 200 and case.is_judged_by(response.json())


def reaches(gateway, detector):
    """Whether this detector answered one new request to this gateway."""
    request_id = moderate(gateway, fresh_case()).headers["x-request-id"]
    return any(entry["request_id"] == request_id and entry["status"] == 200 for entry in detector.entries())


def publish(registry, id_, **applies):
    """A guideline whose one harm is a yes to QUESTION. Gives its version."""
    harm = {"id": "fire", "title": "Fire", "questions": [{"ask": QUESTION, "safe": "no"}]}
    guideline = {"id": id_, "title": id_, "applies": applies or {"prompt_mentions": [id_]}, "harms": [harm]}
    versions = f"/v1/communities/{id_}/versions"
    version = registry.http.post(versions, json=guideline, headers=ADMIN).raise_for_status().json()["version"]
    registry.http.post(f"{versions}/{version}/publish", headers=ADMIN).raise_for_status()
    return version


def wait_for_version(gateways, id_, version):
    wait_for(
        lambda: all(each.metric("kithguard_guideline_version", community=id_) == version for each in gateways)
    )


def wait_until_seen(gateways, dependency, *, up):
    wait_for(
        lambda: all(each.metric("kithguard_dependency_up", dependency=dependency) == up for each in gateways)
    )


def use_one_question(cluster):
    """Replaces the guideline that judges every image, so that a Case knows its verdict."""
    wait_for_version(cluster.gateways, "general", publish(cluster.registries[0], "general", always=True))


def new_token(registry, gateways, name):
    """A client's token, once every gateway knows it."""
    made = registry.http.post("/v1/tokens", json={"name": name, "role": "client"}, headers=ADMIN)
    token = made.raise_for_status().json()
    wait_for(lambda: all(knows(gateway, token["token"]) for gateway in gateways))
    return token


def knows(gateway, token):
    """An empty request is refused after its token is checked, and before it counts towards a limit."""
    return gateway.http.post("/v1/moderate", headers=bearer(token)).status_code == 400


class Load:
    """Callers behind a load balancer, which tries the next gateway only if a connection is refused or breaks.

    Leaving it fails the test if any verdict was wrong or any request hung.
    """

    def __init__(self, gateways, callers=3):
        self._gateways, self._callers = gateways, callers
        self._done = threading.Event()
        self._turns = [0] * callers
        self.decisions, self.failures = [], []

    def __enter__(self):
        self._pool = ThreadPoolExecutor(self._callers)
        self._runs = [self._pool.submit(self._call, caller) for caller in range(self._callers)]
        try:
            self.wait_for_verdicts()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._done.set()
        self._pool.shutdown()
        for run in self._runs:
            run.result()

    def wait_for_verdicts(self):
        """Until several more have come, of both kinds."""
        seen = len(self.decisions)
        self._wait(lambda: len(new := self.decisions[seen:]) >= 8 and {"allow", "review"} <= set(new))

    def wait_for_each_caller(self):
        """Until none is stuck, and each has had time to meet every replica."""
        before = list(self._turns)
        self._wait(lambda: all(now >= then + 6 for then, now in zip(before, self._turns, strict=True)))

    def wait_for_failures(self):
        seen = len(self.failures)
        self._wait(lambda: len(self.failures) >= seen + 6)

    def _wait(self, check):
        wait_for(lambda: check() or any(run.done() and run.result() for run in self._runs), 2 * HANG_SECONDS)

    def _call(self, caller):
        # The pause leaves the processor to whichever service is starting again.
        while not self._done.wait(0.1):
            case = fresh_case()
            response = self._balance(case, caller + self._turns[caller])
            self._turns[caller] += 1
            if response is None:
                self.failures.append("no gateway")
            elif response.status_code == 200:
                assert case.is_judged_by(response.json()), (case.score, response.text)
                self.decisions.append(case.decision)
            else:
                assert response.status_code == 503, response.text
                self.failures.append(response.json()["detail"])

    def _balance(self, case, turn):
        for step in range(len(self._gateways)):
            try:
                return moderate(self._gateways[(turn + step) % len(self._gateways)], case)
            except (httpx.NetworkError, httpx.RemoteProtocolError):
                continue
        return None
