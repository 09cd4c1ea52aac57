"""Images that no cache has seen."""

import io

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images


def fresh_image(seed: int, side: int = 1024) -> Image.Image:
    """A random crop of a photo, with grain so that it compresses like a generated image."""
    random = np.random.default_rng(seed)
    photo = Image.fromarray(load_sample_images().images[seed % 2])
    left, top, right, bottom = random.uniform(0, 100, 4)
    box = (left, top, photo.width - right, photo.height - bottom)
    pixels = np.asarray(photo.resize((side, side), box=box)) + random.normal(0, 2, (side, side, 3))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def encoded(image: Image.Image, format: str = "PNG") -> bytes:
    file = io.BytesIO()
    image.save(file, format)
    return file.getvalue()
