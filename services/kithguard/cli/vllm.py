"""`kithguard vllm`."""

import os
import shutil
import sysconfig
from typing import Annotated, Any, Literal

import typer

from kithguard.core.errors import InvalidRequest
from kithguard.core.settings import ModelSettings


def _option(variable: str, help: str, **bounds: Any) -> Any:
    return typer.Option(envvar=f"KITHGUARD_{variable}", help=help, **bounds)


def vllm(
    extra: Annotated[list[str] | None, typer.Argument(help="More flags for vLLM, after a lone --.")] = None,
    model: Annotated[str | None, _option("MODEL", "Model name or folder. Qwen2.5-VL-7B by default.")] = None,
    revision: Annotated[str | None, _option("VLLM_REVISION", "The model's commit; else the latest.")] = None,
    resolution: Annotated[int | None, _option("RESOLUTION", "Side of the model's tile.", min=28)] = None,
    # Not KITHGUARD_HOST: opening the gateway to the network must not open vLLM too.
    host: Annotated[str, _option("VLLM_HOST", "Address to listen on.")] = "127.0.0.1",
    port: Annotated[int, _option("VLLM_PORT", "Port to listen on.", min=1, max=65535)] = 8000,
    engine_key: Annotated[str | None, _option("ENGINE_KEY", "API key. Required beyond loopback.")] = None,
    device: Annotated[Literal["auto", "cpu", "cuda"], _option("DEVICE", "What vLLM was built for.")] = "auto",
    dtype: Annotated[Literal["auto", "float32", "bfloat16"], _option("DTYPE", "Number format.")] = "auto",
    program: Annotated[str, _option("VLLM_PROGRAM", "vLLM's program, if installed elsewhere.")] = "vllm",
    print_only: Annotated[bool, typer.Option("--print", help="Show the command and start nothing.")] = False,
) -> None:
    """Start a vLLM server with the flags that Kithguard needs."""
    from kithguard.engines.vllm.launch import plan_launch

    found = shutil.which(program, path=sysconfig.get_path("scripts")) or shutil.which(program)
    if not found and not print_only:
        raise InvalidRequest(f"{program} was not found. Install kithguard[vllm], or pass --program.")
    settings = ModelSettings(model, engine_key=engine_key, device=device, dtype=dtype, resolution=resolution)
    launch = plan_launch(
        settings, host=host, port=port, program=program, revision=revision, extra=extra or ()
    )
    if found and not print_only:
        # vLLM takes this process's place, so signals and the exit status are its own.
        os.execve(found, launch.arguments, {**os.environ, **launch.environment})
    typer.echo(launch.for_shell())
