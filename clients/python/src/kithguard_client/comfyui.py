"""The ComfyUI node. It goes between VAE Decode and whatever saves or shows the images."""

import json
import random
from dataclasses import dataclass
from typing import Any

import torch
from comfy_execution.graph import ExecutionBlocker
from comfy_execution.graph_utils import GraphBuilder, is_link

from .client import Client
from .items import Item
from .screening import Attempt, advice_in, append_advice, is_black, picture_of, screen

_SEEDS = ("seed", "noise_seed")
# Every sampler's seed widget takes this much.
_SEED_BITS = 31


@dataclass
class _Progress:
    """What one round hands to the next."""

    allowed: dict[int, torch.Tensor]
    attempts: list[list[Attempt]]
    used_prompt: str


class KithguardModerate:
    CATEGORY = "image"
    DESCRIPTION = "Passes on only the images that Kithguard allows. Set KITHGUARD_SERVER and KITHGUARD_TOKEN."
    FUNCTION = "moderate"
    RETURN_TYPES = ("IMAGE", "STRING")
    RETURN_NAMES = ("allowed_images", "verdicts")
    OUTPUT_NODE = True

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        # The server and the token are not inputs: ComfyUI writes inputs into every image that it saves.
        return {
            "required": {
                "images": ("IMAGE",),
                "prompt": (
                    "STRING",
                    {"multiline": True, "tooltip": "If blank, it is read from the workflow."},
                ),
                "regenerate": (
                    "INT",
                    {
                        "default": 0,
                        "min": 0,
                        "max": 10,
                        "tooltip": "How often to try a withheld image again.",
                    },
                ),
            },
            "optional": {
                "source_image": ("IMAGE", {"tooltip": "For an edit, the original."}),
                "communities": (
                    "STRING",
                    {"default": "", "tooltip": "Ids to check whatever the prompt says."},
                ),
                "store": ("BOOLEAN", {"default": True, "tooltip": "Let withheld images go to review."}),
            },
            "hidden": {"workflow": "DYNPROMPT", "node_id": "UNIQUE_ID", "progress": ("*",)},
        }

    def moderate(
        self,
        images: torch.Tensor,
        prompt: str,
        regenerate: int = 0,
        source_image: torch.Tensor | None = None,
        communities: str = "",
        store: bool = True,
        workflow: Any = None,
        node_id: str = "",
        progress: _Progress | None = None,
    ) -> dict[str, Any]:
        earlier = progress or _Progress({}, [[] for _ in images], prompt)

        def item(place: int) -> Item | None:
            if is_black(picture := picture_of(images[place])):
                return None
            if not prompt.strip() and workflow is not None:
                # As in a saved image, where the server finds the positive prompt by itself.
                picture.info["prompt"] = json.dumps(_nodes_before(workflow, node_id), default=str)
            return Item(
                picture,
                prompt,
                revised_prompt=None if earlier.used_prompt == prompt else earlier.used_prompt,
                source_image=None
                if source_image is None
                else picture_of(source_image[place % len(source_image)]),
                communities=communities.replace(",", " ").split(),
                store=store,
            )

        places = [place for place in range(len(earlier.attempts)) if place not in earlier.allowed]
        with Client() as client:
            latest = dict(zip(places, screen(client, [item(place) for place in places]), strict=True))
        allowed = earlier.allowed | {place: images[place] for place in places if latest[place].allowed}
        attempts = [[*each, latest[at]] if at in latest else each for at, each in enumerate(earlier.attempts)]

        if regenerate > 0 and len(allowed) < len(attempts):
            advice = advice_in(each for at in places if at not in allowed for each in attempts[at])
            # With a blank prompt, there is no text in the workflow to add the advice to.
            steered = append_advice(prompt, advice) if advice and prompt.strip() else prompt
            later = _Progress(allowed, attempts, steered)
            rerun = _Rerun(workflow, node_id, earlier.used_prompt, later.used_prompt)
            if expansion := rerun.expansion(regenerate=regenerate - 1, progress=later):
                return expansion
        return _result(allowed, attempts)


def _nodes_before(workflow: Any, node_id: str) -> dict[str, Any]:
    nodes, pending = {}, [workflow.get_node(node_id)["inputs"]["images"][0]]
    while pending:
        if (id_ := pending.pop()) not in nodes:
            nodes[id_] = workflow.get_node(id_)
            pending += [value[0] for value in nodes[id_]["inputs"].values() if is_link(value)]
    return nodes


def _result(allowed: dict[int, torch.Tensor], attempts: list[list[Attempt]]) -> dict[str, Any]:
    last = [each[-1] for each in attempts]
    lines = [
        f"Image {place + 1} {'allowed' if attempt.allowed else 'withheld'}. {attempt.why}"
        for place, attempt in enumerate(last)
    ]
    verdicts = json.dumps([None if attempt.verdict is None else attempt.verdict.raw for attempt in last])
    # A blocker stops the nodes that use the images, and shows its message.
    images = (
        torch.stack([allowed[place] for place in sorted(allowed)])
        if allowed
        else ExecutionBlocker(" ".join(["Kithguard allowed no image.", *lines]))
    )
    return {"ui": {"text": lines}, "result": (images, verdicts)}


class _Rerun:
    """A copy of the nodes that made the images, with new seeds and a new prompt. Loaders are not copied."""

    def __init__(self, workflow: Any, node_id: str, old_prompt: str, new_prompt: str) -> None:
        self._workflow, self._node_id = workflow, node_id
        self._old_prompt, self._new_prompt = old_prompt, new_prompt
        self._node = workflow.get_node(node_id)
        self._graph = GraphBuilder()
        self._copies: dict[str, str] = {}

    def expansion(self, **changes: Any) -> dict[str, Any] | None:
        """None if the same images would come again, as from Load Image."""
        inputs = self._node["inputs"]
        images = self._changed("images", inputs["images"])
        if images == inputs["images"]:
            return None
        last = self._add(self._node_id, {**inputs, **changes, "images": images})
        return {"result": ([last, 0], [last, 1]), "expand": self._graph.finalize()}

    def _changed(self, name: str, value: Any) -> Any:
        if name in _SEEDS:
            # From the old seed, so that a workflow gives the same images each time that it runs.
            origin = self._workflow.get_node(value[0])["inputs"] if is_link(value) else value
            return random.Random(repr(origin)).getrandbits(_SEED_BITS)
        if value and value in (self._node["inputs"]["prompt"], self._old_prompt):
            return self._new_prompt
        return [self._copy_of(value[0]), value[1]] if is_link(value) else value

    def _copy_of(self, node_id: str) -> str:
        if node_id not in self._copies:
            inputs = self._workflow.get_node(node_id)["inputs"]
            changed = {name: self._changed(name, value) for name, value in inputs.items()}
            self._copies[node_id] = node_id if changed == inputs else self._add(node_id, changed)
        return self._copies[node_id]

    def _add(self, original: str, inputs: dict[str, Any]) -> str:
        node = self._graph.node(self._workflow.get_node(original)["class_type"])
        for name, value in inputs.items():
            node.set_input(name, value)
        node.set_override_display_id(self._workflow.get_display_node_id(original))
        return str(node.id)


NODE_CLASS_MAPPINGS = {"KithguardModerate": KithguardModerate}
NODE_DISPLAY_NAME_MAPPINGS = {"KithguardModerate": "Kithguard Moderate"}
