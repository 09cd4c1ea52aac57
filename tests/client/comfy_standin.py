"""As much of ComfyUI as a node can see: how it is loaded and called, links, blockers and expansion.

ComfyUI is no installable package, so this follows what its execution.py and nodes.py do.
"""

import importlib.util
import itertools
import sys
from dataclasses import dataclass, field
from types import SimpleNamespace

_ids = itertools.count()


@dataclass
class ExecutionBlocker:
    message: str | None


def is_link(value):
    return isinstance(value, list) and [type(each) for each in value] == [str, int]


@dataclass
class _Node:
    class_type: str
    id: str = field(default_factory=lambda: f"added.{next(_ids)}")
    inputs: dict = field(default_factory=dict)

    def set_input(self, name, value):
        self.inputs[name] = value

    def set_override_display_id(self, id_):
        pass


class GraphBuilder:
    def __init__(self):
        self._nodes = []

    def node(self, class_type):
        self._nodes.append(_Node(class_type))
        return self._nodes[-1]

    def finalize(self):
        return {node.id: {"class_type": node.class_type, "inputs": node.inputs} for node in self._nodes}


def load_custom_node(folder, monkeypatch):
    """Under its path as a name, and with the folder not on the import path."""
    for name in ("comfy_execution", "comfy_execution.graph", "comfy_execution.graph_utils"):
        monkeypatch.setitem(sys.modules, name, sys.modules[__name__])
    spec = importlib.util.spec_from_file_location(str(folder).replace(".", "_x_"), folder / "__init__.py")
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    spec.loader.exec_module(module)
    return module.NODE_CLASS_MAPPINGS


class Executor:
    """`kinds` holds node classes, and plain functions for ComfyUI's own nodes."""

    def __init__(self, kinds, nodes):
        self._kinds, self._nodes, self._outputs = kinds, dict(nodes), {}
        self.ran, self.shown = [], []

    def outputs(self, id_):
        if id_ not in self._outputs:
            self._outputs[id_] = [self._resolved(each) for each in self._run(id_)]
        return self._outputs[id_]

    def _resolved(self, value):
        return self.outputs(value[0])[value[1]] if is_link(value) else value

    def _run(self, id_):
        name, inputs = self._nodes[id_]["class_type"], self._nodes[id_]["inputs"]
        kind, inputs = self._kinds[name], {key: self._resolved(value) for key, value in inputs.items()}
        self.ran.append((name, inputs))
        if not isinstance(kind, type):
            return [kind(**inputs)]
        declared = kind.INPUT_TYPES()
        inputs = {key: inputs[key] for group in declared.values() for key in group if key in inputs}
        workflow = SimpleNamespace(get_node=self._nodes.__getitem__, get_display_node_id=str)
        supplied = {"DYNPROMPT": workflow, "UNIQUE_ID": id_}
        inputs |= {key: supplied[what] for key, what in declared["hidden"].items() if what in supplied}
        returned = getattr(kind(), kind.FUNCTION)(**inputs)
        self._nodes |= returned.get("expand", {})
        self.shown += returned.get("ui", {}).get("text", [])
        assert len(returned["result"]) == len(kind.RETURN_TYPES)
        return returned["result"]
