"""A process that writes to a registry, and prints each write once it is acknowledged.

Usage: python -m tests.registry.writer open|publish|churn DATA_DIR DATABASE_URL
"""

import itertools
import os
import sys
from pathlib import Path

from kithguard.core.errors import Conflict
from kithguard.core.guideline import Guideline
from kithguard.core.guideline_file import GuidelineFile
from kithguard.core.settings import StoreSettings
from kithguard.registry import examples, tokens, versions
from kithguard.registry.models import Labelling, TokenRequest
from kithguard.registry.service import Registry
from kithguard.registry.store import OPERATOR
from tests.registry.harness import guideline, png


def wait_for_the_others():
    print("ready", flush=True)
    sys.stdin.readline()


def churn(registry):
    for step in itertools.count():
        title = f"Write {os.getpid()} {step}"
        file = GuidelineFile(Guideline.model_validate(guideline(title=title)), None)
        number = versions.draft(registry, OPERATOR, "deaf", file, None, None).version
        print("drafted", number, flush=True)
        versions.publish(registry, OPERATOR, "deaf", number, None, None)
        print("published", number, flush=True)
        labelling = Labelling(labels={}, prompt=title)
        print("example", examples.add(registry, OPERATOR, "deaf", labelling, png(), None).id, flush=True)
        print(
            "token", tokens.create(registry, OPERATOR, TokenRequest(name=title, role="client")).id, flush=True
        )


def main(task, data_dir, database_url):
    if task == "open":
        wait_for_the_others()
    settings = StoreSettings(data_dir=Path(data_dir), database_url=database_url or None)
    registry = Registry.open(settings, ordinary_share=lambda _: 0.0)
    if task == "churn":
        churn(registry)
    if task == "publish":
        print("ready", flush=True)
        for line in sys.stdin:
            try:
                print(versions.publish(registry, OPERATOR, "deaf", int(line), None, None).state, flush=True)
            except Conflict:
                print("conflict", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
