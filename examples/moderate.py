"""Usage: python examples/moderate.py IMAGE PROMPT

Exits with 0 only if the image may be shown. Reads KITHGUARD_SERVER and KITHGUARD_TOKEN.
"""

import sys

from kithguard_client import Client, KithguardError

image, prompt = sys.argv[1:]
try:
    with Client() as kithguard:
        verdict = kithguard.moderate(image, prompt)
except KithguardError as error:
    print(f"No verdict: {error}", file=sys.stderr)
    sys.exit(2)

print(f"{verdict.decision}: {verdict.rationale}", *verdict.advice, sep="\n")
sys.exit(0 if verdict.allowed else 1)
