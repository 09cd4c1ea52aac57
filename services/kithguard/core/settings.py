"""Every setting. `cli.options` makes each field a flag and a KITHGUARD_* variable.

Plain dataclasses, so that `kithguard --help` imports nothing heavy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from kithguard.core.errors import InvalidRequest

DEFAULT_EMBEDDER = "google/siglip-base-patch16-224"


def setting(default: Any, help: str, **bounds: float) -> Any:
    return field(default=default, metadata={"help": help, **bounds})


@dataclass(frozen=True)
class ListenSettings:
    host: str = setting("127.0.0.1", "Address to listen on.")
    port: int = setting(8080, "HTTP port; 0 picks a free one.", min=0, max=65535)
    grpc_port: int = setting(50051, "gRPC port; 0 picks a free one.", min=0, max=65535)
    tls_cert: Path | None = setting(None, "A PEM certificate chain. With it, both ports speak TLS.")
    tls_key: Path | None = setting(None, "The certificate's PEM private key.")
    drain: int = setting(0, "Seconds to keep serving, reported as not ready, after SIGTERM.", min=0)
    log_level: Literal["info", "warning", "error"] = setting("info", "Info logs one line for each call.")


@dataclass(frozen=True)
class PeerSettings:
    service_token: str | None = setting(None, "The secret that Kithguard's services present to each other.")
    tls_ca: Path | None = setting(
        None, "PEM authorities to trust. With it, other services are called on TLS."
    )

    def required_token(self) -> str:
        token = (self.service_token or "").strip()
        if len(token) < 16 or not (token.isascii() and token.isprintable()):
            raise InvalidRequest(
                "Give every service the same KITHGUARD_SERVICE_TOKEN, of 16 or more characters."
            )
        return token


@dataclass(frozen=True)
class ModelSettings:
    model: str | None = setting(None, "Model name or folder. SmolVLM-500M in process, Qwen2.5-VL-7B on vLLM.")
    engine: Literal["local", "vllm"] = setting("local", "Run the model in this process, or call vLLM.")
    engine_url: Sequence[str] = setting((), "A vLLM server's URL. Repeat it for each replica.")
    engine_key: str | None = setting(None, "The vLLM servers' API key.")
    device: Literal["auto", "cpu", "cuda"] = setting("auto", "Where the in-process model runs.")
    dtype: Literal["auto", "float32", "bfloat16", "int8"] = setting(
        "auto", "The in-process model's number format."
    )
    resolution: int | None = setting(None, "Side of the tile that the model sees, in pixels.", min=28)
    embedder: str = setting(DEFAULT_EMBEDDER, "Name or folder of the SigLIP or CLIP model that heads use.")
    adapter_dir: Path = setting(Path("~/.cache/kithguard/adapters"), "Adapters in use. vLLM must see it too.")
    max_queue: int = setting(32, "Frames that may wait for the model before callers get 429.", min=1)


@dataclass(frozen=True)
class GatewaySettings:
    timeout: float = setting(120.0, "Seconds that a frame may wait for its answers.", min=0.001)
    off: Sequence[str] = setting((), "A community that is not checked. Repeatable.")
    shadow: Sequence[str] = setting((), "A community that is reported but does not decide. Repeatable.")
    image_host: Sequence[str] = setting((), "A host from which https image URLs are fetched. Repeatable.")
    cache_size: int = setting(10_000, "Frames whose answers are kept in memory.", min=1)
    redis_url: str | None = setting(None, "Redis, for a cache and rate limits that gateways share.")
    rate_limit: str | None = setting(None, "Images that one token may send, such as 600/minute.")
    max_requests: int = setting(256, "Images in progress before callers get 429.", min=1)
    max_memory: int = setting(2048, "MiB that request bodies and decoding may hold at once.", min=2)
    review_sample: float = setting(0.0, "The share of allowed images to queue, to find misses.", min=0, max=1)


@dataclass(frozen=True)
class UpstreamSettings:
    registry: Sequence[str] = setting((), "A registry's gRPC HOST:PORT. Repeat it for each replica.")
    detector: Sequence[str] = setting(
        (), "A detector's gRPC HOST:PORT, or COMMUNITY=HOST:PORT for one community's own. Repeatable."
    )


@dataclass(frozen=True)
class AdapterSourceSettings:
    registry: Sequence[str] = setting((), "A registry's gRPC HOST:PORT, to fetch adapters from. Repeatable.")


@dataclass(frozen=True)
class TrainerSettings:
    train_method: Sequence[str] = setting((), "Take only these jobs: head, lora or none. Repeatable.")


@dataclass(frozen=True)
class StoreSettings:
    data_dir: Path = setting(Path("~/.local/share/kithguard"), "Folder for the database and stored files.")
    database_url: str | None = setting(None, "A PostgreSQL URL, in place of SQLite in the data folder.")
    blob_url: str | None = setting(None, "A folder or fsspec URL for images, in place of the data folder.")
    admin_token: str | None = setting(None, "The first admin token. Otherwise one is made at first start.")


@dataclass(frozen=True)
class ReviewSettings:
    review_max_items: int = setting(100_000, "Images that may wait for review. 0 queues none.", min=0)
    review_max_size: int = setting(10_240, "MiB that the review queue may hold, decided or not.", min=1)
    retention_days: float = setting(30.0, "Days until a queued image and prompt are erased.", min=0, max=3650)


@dataclass(frozen=True)
class ClientSettings:
    server: str | None = setting(None, "Call this Kithguard server instead of using the data folder.")
    token: str | None = setting(None, "The token to call it with.")
