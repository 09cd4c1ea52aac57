"""What the in-process engine's tests show a model, and adapters for it."""

import torch
import transformers
from peft import LoraConfig, get_peft_model
from PIL import Image
from sklearn.datasets import load_sample_image

from kithguard.core.picture import Frame
from kithguard.engines.base import Adapter

QUESTIONS = ("Is there a person in this image?", "Is there a lake?", "Is there a", "Does it rain? ¿Llueve?")


def photo_frame(size, turn=0):
    """A lakeside view with nobody in it."""
    return Frame.of(size, Image.fromarray(load_sample_image("china.jpg")).rotate(turn).resize(size).tobytes())


def random_adapter(model, folder):
    """An adapter saved in `folder`, and the stock network with it applied."""
    layers = r".*(language|text)_model.*\.(q|v|down)_proj"
    network = transformers.AutoModelForImageTextToText.from_pretrained(model, dtype=torch.float32)
    adapted = get_peft_model(network, LoraConfig(r=2, target_modules=layers, init_lora_weights=False))
    adapted.save_pretrained(folder)
    return Adapter(folder.name, folder), adapted
