"""Switches a network between LoRA adapters, keeping the most recently used ones loaded."""

from typing import Any

from kithguard.engines.base import Adapter

_KEPT = 8


class LoraSwitch:
    def __init__(self, network: Any) -> None:
        self._network = network
        self._peft: Any = None
        self._loaded: list[str] = []

    def use(self, adapter: Adapter | None) -> None:
        if adapter is None:
            if self._peft is not None:
                self._peft.base_model.disable_adapter_layers()
            return
        name = adapter.content_hash
        if name in self._loaded:
            self._loaded.remove(name)
        else:
            self._load(adapter)
        self._loaded.append(name)
        self._peft.base_model.enable_adapter_layers()
        self._peft.set_adapter(name, inference_mode=True)
        if len(self._loaded) > _KEPT:
            self._peft.delete_adapter(self._loaded.pop(0))

    def _load(self, adapter: Adapter) -> None:
        from peft import PeftModel  # slow to import, and most processes never use an adapter

        if self._peft is None:
            self._peft = PeftModel.from_pretrained(self._network, adapter.folder, adapter.content_hash)
        else:
            self._peft.load_adapter(adapter.folder, adapter.content_hash)
