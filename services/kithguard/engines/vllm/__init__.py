"""The engine that calls a pool of vLLM servers. It imports neither torch nor vLLM."""

from kithguard.engines.vllm.engine import VllmEngine

__all__ = ["VllmEngine"]
