"""Makes this folder a ComfyUI custom node. It is no part of the Python distribution."""

from .src.kithguard_client.comfyui import NODE_CLASS_MAPPINGS, NODE_DISPLAY_NAME_MAPPINGS

__all__ = ["NODE_CLASS_MAPPINGS", "NODE_DISPLAY_NAME_MAPPINGS"]
