"""Fills a review queue without a gateway, and receives webhooks."""

import base64
import hashlib
import hmac
import json
import random
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from sqlalchemy import insert

from kithguard.core.access import LOOPBACK_CALLER
from kithguard.core.decision import most_severe
from kithguard.core.ids import new_id
from kithguard.core.settings import ReviewSettings
from kithguard.core.verdict import CommunityResult, Evidence, HarmResult, ImageFacts, Verdict
from kithguard.registry.models import person
from kithguard.registry.store import OPERATOR
from kithguard.review import ledger, moderations, queue
from kithguard.review.desk import Submission
from kithguard.review.tables import entries, items, ratings
from tests.support.images import encoded, scene

_BULK = 2000
_EARLIER = "an-earlier-reviewer"


def result_of(registry, community, scores, *, shadow=False):
    """By its published guideline. `scores` is by harm id: from 0.5 is flagged, and None is excused."""
    with registry.view(OPERATOR) as view:
        version, guideline = queue.guideline_in_use(view, community)
    harms = [_harm_result(harm, scores.get(harm.id, 0.02)) for harm in guideline.harms]
    return CommunityResult(
        id=community,
        version=version,
        status="checked",
        why=f'the prompt says "{community}"',
        decision="review" if any(harm.status == "flagged" for harm in harms) else "allow",
        shadow=shadow,
        harms=harms,
    )


def submission(*results, prompt="a portrait", image=None, sender=LOOPBACK_CALLER.token_id, decision=None):
    image = image or encoded(scene(seed=random.getrandbits(32)), "JPEG")
    facts = ImageFacts(
        sha256=hashlib.sha256(image).hexdigest(), width=96, height=64, frames=1, frames_checked=1
    )
    verdict = Verdict(
        id=new_id("mod"),
        decision=decision or most_severe(result.decision for result in results if not result.shadow),
        rationale=" ".join(f"{result.id}: {result.decision}." for result in results),
        queued=False,
        model="scripted",
        image=facts,
        communities=list(results),
    )
    return Submission(verdict, sender, prompt, image, [])


def fill(registry, community, count, image=None, rated=0):
    """Queues `count` items that the community's first harm flagged, in bulk. Gives their ids, oldest first.

    The oldest `rated` are allowed already. All share one stored image, so erasing one erases that of all.
    """
    image, chance, now = image or encoded(scene((768, 768)), "JPEG"), random.Random(count), registry.clock()
    file = f"review/{new_id('shared')}"
    registry.blobs.put(file, image)
    result = result_of(registry, community, {})
    scores = [{result.harms[0].id: 0.5 + step / 20} for step in range(10)]
    kinds = [submission(result_of(registry, community, each), image=image) for each in scores]
    rows = [
        (moderations.item_row(each, now, ReviewSettings()), *moderations.entry_rows(each.verdict, now))
        for each in kinds
    ]
    allow = {"community": community, "person": person(_EARLIER), "rater": _EARLIER, "rated_at": now}
    allow |= {"revised": False, "version": result.version, "teaches": True, "answers": {"decision": "allow"}}
    allow["labels"] = {harm.id: False for harm in result.harms}
    ids = sorted(new_id("mod") for _ in range(count))
    for start in range(0, count, _BULK):
        new = {items: [], entries: [], ratings: []}
        for number, id_ in enumerate(ids[start : start + _BULK], start):
            item, entry = chance.choice(rows)
            item = item | {"id": id_, "file": file, "verdict": item["verdict"].replace(item["id"], id_)}
            item["prompt"], entry = (
                f"a portrait in a garden, study {number}",
                entry | {"item": id_, "decision": None},
            )
            if number < rated:
                item["outcome"] = "allow"
                entry |= {"shelf": "rated", "decision": "allow", "raters": 1}
                new[ratings].append(allow | {"item": id_})
            new[items].append(item)
            new[entries].append(entry)
        with ledger.writing(registry) as sql:
            for table in filter(new.get, new):
                sql.execute(insert(table), new[table])
            size = sum(item["size"] for item in new[items])
            ledger.tally(sql, pending=len(new[items]) - len(new[ratings]), size=size)
            for shelf, more in Counter(entry["shelf"] for entry in new[entries]).items():
                ledger.count(sql, community, shelf, more)
    return ids


def _harm_result(harm, score):
    named = {"id": harm.id, "code": harm.code, "title": harm.title, "threshold": 0.5, "validated": False}
    if score is None:
        return HarmResult(**named, status="skipped", why='the prompt asks for "it"', score=None, evidence=[])
    question = harm.questions[0]
    p_yes = score if question.safe == "no" else 1 - score
    said = Evidence(question=question.ask, answer="yes" if p_yes >= 0.5 else "no", p_yes=p_yes, yes_from=0.5)
    return HarmResult(**named, status="flagged" if score >= 0.5 else "clear", score=score, evidence=[said])


class Receiver:
    """A product's webhook, on a free port. It answers with `status`, once `awake` is set."""

    def __init__(self):
        self.status, self.calls, self.awake = 204, [], threading.Event()
        self.awake.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                status = receiver.status
                receiver.calls.append((self.path, self.headers, body, status))
                receiver.awake.wait()
                self.send_response(status)
                self.send_header("location", "/elsewhere")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/hook"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.awake.set()
        self._server.shutdown()
        self._server.server_close()

    def heard(self, secret):
        """The (id, outcome) of each call that it accepted. Every call's signature must be right."""
        key = base64.b64decode(secret.removeprefix("whsec_"))
        for _, headers, body, _ in self.calls:
            signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
            expected = base64.b64encode(hmac.new(key, signed, hashlib.sha256).digest()).decode()
            assert headers["webhook-signature"] == f"v1,{expected}"
        told = [json.loads(body)["data"] for _, _, body, status in self.calls if status < 300]
        return [(each["id"], each["outcome"]) for each in told]
