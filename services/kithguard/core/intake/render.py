"""One full-size frame becomes one tile, as a viewer would show it."""

from PIL import Image

from kithguard.core.intake.depth import eight_bit, in_mode
from kithguard.core.intake.profiles import corrected, to_srgb
from kithguard.core.intake.source import Size, View
from kithguard.core.picture import Frame, Tile

# At worst a frame is held twice more (flattened, then turned), beside a half-size copy.
RENDER_BYTES_PER_PIXEL = 10

_MID_GREY = (128, 128, 128)
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def shown_size(view: View) -> Size:
    width, height = view.image.size
    return (height, width) if view.orientation in (5, 6, 7, 8) else (width, height)


def render(view: View, tile: Tile) -> Frame:
    size = tile.size_for(*shown_size(view))
    image = eight_bit(view.image)
    if image.mode == "RGBA" and image.getchannel("A").getextrema() == (255, 255):
        image = image.convert("RGB")
    transform = to_srgb(view.profile, image.mode)
    if transform is None and image.mode != "L":
        image = _flattened(image)
    # Turned before it is scaled: scaling rounds rows before columns, so the other order changes pixels.
    if view.orientation in _TURNS:
        image = image.transpose(_TURNS[view.orientation])
    image = image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
    if transform is not None:
        # Flattened afterwards, since the grey is the viewer's and not in the file's colours.
        image = corrected(image, transform)
    return Frame.of(size, _flattened(image).tobytes())


def _flattened(image: Image.Image) -> Image.Image:
    if image.mode != "RGBA":
        return in_mode(image, "RGB")
    backdrop = Image.new("RGB", image.size, _MID_GREY)
    backdrop.paste(image, mask=image)
    return backdrop
