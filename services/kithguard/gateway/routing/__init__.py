"""Reads a prompt: which communities it asks for, and which harms it excuses."""

from kithguard.gateway.routing.ordinary import ordinary_share
from kithguard.gateway.routing.router import Reading, Router

__all__ = ["Reading", "Router", "ordinary_share"]
