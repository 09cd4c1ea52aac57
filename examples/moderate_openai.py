"""Usage: python examples/moderate_openai.py IMAGE PROMPT

Exits with 0 only if the image may be shown. OpenAI's SDK always sends a key, so set KITHGUARD_TOKEN.
"""

import base64
import os
import sys
from pathlib import Path

from openai import APIError, OpenAI

image, prompt = sys.argv[1:]
server = os.environ.get("KITHGUARD_SERVER", "http://127.0.0.1:8080")
client = OpenAI(base_url=f"{server}/openai/v1", api_key=os.environ["KITHGUARD_TOKEN"])
url = f"data:image/png;base64,{base64.b64encode(Path(image).read_bytes()).decode()}"
try:
    result = client.moderations.create(
        input=[{"type": "text", "text": prompt}, {"type": "image_url", "image_url": {"url": url}}]
    ).results[0]
except APIError as error:
    print(f"No verdict: {error.message}", file=sys.stderr)
    sys.exit(2)

harms = [name for name, flagged in result.categories.to_dict().items() if flagged]
print("flagged:" if result.flagged else "allow", *harms)
sys.exit(1 if result.flagged else 0)
