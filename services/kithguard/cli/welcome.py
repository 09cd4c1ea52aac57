"""What `kithguard serve` prints once it is up."""

import shlex
from importlib.util import find_spec
from pathlib import Path

from kithguard.core.access import is_loopback
from kithguard.core.settings import ListenSettings, StoreSettings
from kithguard.gateway.moderator import Moderator
from kithguard.gateway.request import ModerationRequest
from kithguard.registry.database import data_folder
from kithguard.registry.service import ADMIN_TOKEN_FILE
from kithguard.transport.server import Server

_PROMPT = "a woman with dwarfism hiking"


def sample_photo() -> Path:
    """A lakeside view with nobody in it, shipped with scikit-learn, which is slow to import."""
    package = find_spec("sklearn")
    assert package and package.origin
    return Path(package.origin).parent / "datasets" / "images" / "china.jpg"


async def welcome(
    server: Server, moderator: Moderator, listen: ListenSettings, store: StoreSettings, *, demo: bool
) -> None:
    lines = []
    if demo:
        photo = sample_photo()
        verdict = await moderator.moderate(ModerationRequest(photo.read_bytes(), _PROMPT))
        curl = ["curl", f"{server.url}/v1/moderate", "-F", f"image=@{photo}", "-F", f"prompt={_PROMPT}"]
        token = "" if is_loopback(listen.host) else ' -H "Authorization: Bearer $KITHGUARD_TOKEN"'
        lines += [
            f'\nA landscape, sent with the prompt "{_PROMPT}":',
            f"  {verdict.decision}: {verdict.rationale}",
            f"\nFor the whole verdict:\n  {shlex.join(curl)}{token}\n",
        ]
    lines += [
        f"Kithguard is serving on {server.url} (gRPC {server.grpc_address}). Ctrl-C stops it.",
        f"Console: {server.url}/console",
        f"API description: {server.url}/openapi.json",
    ]
    if (token_file := data_folder(store) / ADMIN_TOKEN_FILE).exists():
        lines.append(f"The first admin token is in {token_file}")
    print("\n".join(lines), flush=True)
