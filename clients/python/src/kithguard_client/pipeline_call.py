"""One call of a diffusers pipeline: which prompt each image has, and how to make an image again."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from .screening import is_black, picture_of

if TYPE_CHECKING:
    from PIL.Image import Image

# SDXL, SD3 and Flux take a prompt for each of their text encoders.
_PROMPTS = ("prompt", "prompt_2", "prompt_3", "prompt_4")
_TEXTS = (*_PROMPTS, *(f"negative_{name}" for name in _PROMPTS))
_SAME_FOR_EVERY_IMAGE = ("timesteps", "sigmas", "callback_on_step_end_tensor_inputs")
_OWN_CHECKER_FLAGS = ("nsfw_content_detected", "nsfw_detected", "watermark_detected")


@dataclass(frozen=True)
class Generated:
    image: Any
    # None if the pipeline blanked it.
    picture: "Image | None"


def named_arguments(pipeline: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Some pipelines take the image first, and others the prompt."""
    parameters = inspect.signature(pipeline).parameters.values()
    names = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
    if len(args) > len(names):
        raise TypeError("Give this pipeline's arguments by name, so that Kithguard can find the prompt.")
    return dict(**dict(zip(names, args, strict=False)), **kwargs)


def check_arguments(
    pipeline: Any, arguments: Mapping[str, Any], user_prompt: str | Sequence[str] | None
) -> None:
    """Before any time is spent on generating."""
    if arguments.get("output_type") == "latent":
        raise ValueError("Latents cannot be moderated. Guard the pipeline that makes the final image.")
    embedded = any(name.startswith("prompt_embeds") and arguments[name] is not None for name in arguments)
    if embedded and user_prompt is None and arguments.get("prompt") is None:
        raise ValueError("With prompt_embeds, also give user_prompt: the text that they were made from.")
    # Alone in diffusers, these take the prompts in turn, so an image would be judged by another's.
    if type(pipeline).__name__.startswith("Amused") and (arguments.get("num_images_per_prompt") or 1) > 1:
        prompts = arguments.get("prompt") or user_prompt
        if prompts and not isinstance(prompts, str) and len(prompts) > 1:
            raise ValueError("With this pipeline, repeat the prompts in place of num_images_per_prompt.")


def holds_images(result: Any) -> bool:
    """Whether it is a pipeline's output, also with `return_dict=False`."""
    if hasattr(result, "images") or hasattr(result, "getbands"):
        return True
    return isinstance(result, list | tuple) and bool(result) and holds_images(result[0])


def generate(pipeline: Any, arguments: Mapping[str, Any]) -> list[Generated]:
    output = pipeline(**arguments)
    images = output if isinstance(output, list) else getattr(output, "images", None)
    if images is None:
        raise TypeError(f"Only a pipeline that gives images can be guarded, not {type(output).__name__}.")
    flags = [flags for name in _OWN_CHECKER_FLAGS if (flags := getattr(output, name, None)) is not None]
    generated = []
    for place, image in enumerate(images):
        picture = _picture(image)
        blanked = any(each[place] for each in flags) or is_black(picture)
        generated.append(Generated(image, None if blanked else picture))
    return generated


def _picture(image: Any) -> "Image":
    if hasattr(image, "getbands"):
        return cast("Image", image)
    # Tensors have their channels first, and arrays last.
    pixels = image.movedim(0, -1) if hasattr(image, "movedim") else image
    if pixels.ndim != 3 or pixels.shape[-1] > 4 or pixels.min() < -0.01 or pixels.max() > 1.01:
        raise ValueError('The output is not pixels from 0 to 1. Ask the pipeline for output_type="pil".')
    return picture_of(pixels)


def share_of(texts: str | Sequence[str] | None, place: int, count: int) -> str | None:
    """The text of one of `count` images. A prompt's images follow one another."""
    if texts is None or isinstance(texts, str):
        return texts
    if not texts or count % len(texts):
        raise ValueError(f"Cannot tell which of {len(texts)} prompts each of {count} images has.")
    return texts[place * len(texts) // count]


def prompt_of(arguments: Mapping[str, Any], place: int, count: int) -> str:
    texts = (share_of(arguments.get(name), place, count) for name in _PROMPTS)
    return "\n".join(dict.fromkeys(text for text in texts if text))


def source_of(arguments: Mapping[str, Any], place: int) -> "Image | None":
    """The original of an edit. Unlike prompts, originals repeat in turn."""
    given = arguments.get("image")
    source: Any = given[place % len(given)] if isinstance(given, list) and given else given
    return cast("Image", source) if hasattr(source, "getbands") else None


def with_new_noise(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A generator has moved on by itself, but given latents would make the same image again."""
    return {name: value for name, value in arguments.items() if name != "latents"}


def is_separable(arguments: Mapping[str, Any]) -> bool:
    """False if there are lists or tensors, which may hold a value for each image in an order of their own."""
    return not any(
        isinstance(value, list) or hasattr(value, "shape")
        for name, value in arguments.items()
        if name not in (*_TEXTS, *_SAME_FOR_EVERY_IMAGE, "generator")
    )


def for_one_image(arguments: Mapping[str, Any], place: int, count: int) -> dict[str, Any]:
    one = {name: share_of(arguments[name], place, count) for name in _TEXTS if name in arguments}
    if isinstance(generators := arguments.get("generator"), list):
        one["generator"] = generators[place % len(generators)]
    return {
        **arguments,
        **one,
        **{name: 1 for name in ("num_images_per_prompt", "batch_size") if name in arguments},
    }


def reworded(arguments: Mapping[str, Any], count: int, reword: Callable[[str, range], str]) -> dict[str, Any]:
    """`reword` is given each prompt, and the places of its images."""
    changed = dict(arguments)
    for name in _PROMPTS:
        if isinstance(texts := arguments.get(name), str):
            changed[name] = texts and reword(texts, range(count))
        elif texts:
            each = count // len(texts)
            changed[name] = [reword(text, range(at * each, (at + 1) * each)) for at, text in enumerate(texts)]
    return changed
