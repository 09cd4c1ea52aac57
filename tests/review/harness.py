"""A registry with a review queue, two communities with members, and a product that sends images."""

from sqlalchemy import delete, func, select, update

from kithguard.core.settings import ReviewSettings
from kithguard.registry.tables import examples
from kithguard.registry.tokens import authenticate
from kithguard.review import ledger, moderations, queue, retention
from kithguard.review.tables import counts, entries, items, litter, profiles, totals, webhooks
from tests.registry.harness import DAY, Person, expect
from tests.support.queues import result_of, submission

CHILD, FANTASY = "infantilized", "fantasy-character"
DWARFISM = {"dwarfism": {FANTASY: 0.9}}
BLIND = {"blind-low-vision": {"eye-covering": 0.8}}
SEXUAL = {"general": {"sexual": 0.9}}


class Member(Person):
    def __init__(self, holder, community):
        super().__init__(holder.http, holder.token, holder.id)
        self.home = f"/v1/communities/{community}"

    def page(self, **query):
        return expect(200, self.get(f"{self.home}/queue", params=query))

    def sees(self, shelf="waiting", **query):
        return [item["id"] for item in self.page(shelf=shelf, **query)["items"]]

    def open(self, id_, part=""):
        return self.get(f"{self.home}/queue/{id_}{part}")

    def do(self, id_, action):
        return self.post(f"{self.home}/queue/{id_}/{action}")

    def send_rating(self, id_, decision, **answers):
        return self.call("PUT", f"{self.home}/queue/{id_}/rating", json={"decision": decision, **answers})

    def rate(self, id_, decision, **answers):
        return expect(200, self.send_rating(id_, decision, **answers))

    def ratings(self):
        return expect(200, self.get(f"{self.home}/ratings"))

    def examples(self):
        return expect(200, self.get(f"{self.home}/examples"))


class Office:
    def __init__(self, site):
        self.site, self.registry = site, site.registry
        self.product = site.admin.invite("a-product", "client")
        self.maintainer = Member(site.admin.invite("first-maintainer", community="dwarfism"), "dwarfism")
        self.first, self.second = self.reviewer("first-reviewer"), self.reviewer("second-reviewer")
        self.blind, self.general = (
            Member(site.admin.invite("a-reviewer", "reviewer", community), community)
            for community in ("blind-low-vision", "general")
        )

    def reviewer(self, name):
        return Member(self.maintainer.invite(name, "reviewer", "dwarfism"), "dwarfism")

    def prepare(self, flags=DWARFISM, shadow=(), **options):
        scores = {"general": {}} | flags
        results = [result_of(self.registry, id_, each, shadow=id_ in shadow) for id_, each in scores.items()]
        return submission(*results, **{"sender": self.product.id} | options)

    def queue(self, flags=DWARFISM, settings=None, **options):
        made = self.prepare(flags, **options)
        moderations.add(self.registry, settings or ReviewSettings(), made)
        return made.verdict.id

    def described(self):
        id_ = self.queue()
        queue.save_description(self.registry, self.caller(self.first), "dwarfism", id_, "A lake.")
        return id_

    def moderation(self, id_, reader=None):
        return moderations.show(self.registry, self.caller(reader or self.product), id_)

    def outcome(self, id_):
        return self.moderation(id_).outcome

    def erase(self, id_, holder=None):
        return moderations.erase(self.registry, self.caller(holder or self.product), id_)

    def caller(self, holder):
        return authenticate(self.registry, holder.token)

    def pass_days(self, days):
        self.site.later += days * DAY
        while retention.sweep(self.registry):
            pass

    def files(self):
        return [path for path in (self.site.settings.data_dir / "blobs").rglob("*") if path.is_file()]

    def on_disk(self, text):
        files = (path for path in self.site.settings.data_dir.rglob("*") if path.is_file())
        return any(text.encode() in path.read_bytes() for path in files)

    def empty(self):
        self.site.later = 0
        with ledger.writing(self.registry) as sql:
            for table in (items, counts, litter, profiles, webhooks, examples):
                sql.execute(delete(table))
            sql.execute(update(totals).values(pending=0, size=0))
        self.registry.database.scrub()
        for path in self.files():
            path.unlink()

    def check_books(self):
        """The running counts agree with the rows."""
        shelves = [entries.c.community, entries.c.shelf]
        with self.registry.database.reading() as sql:
            counted = set(sql.execute(select(*shelves, func.count()).group_by(*shelves)))
            assert set(sql.execute(select(counts).where(counts.c.entries != 0))) == counted
            rows = sql.execute(select(items.c.outcome, items.c.size)).all()
            true = sum(row.outcome == "pending" for row in rows), sum(row.size for row in rows)
            assert sql.execute(select(totals.c.pending, totals.c.size)).one() == true
