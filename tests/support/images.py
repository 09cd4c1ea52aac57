"""Images and image files, made on the spot."""

import struct
import zlib
from io import BytesIO

import numpy as np
import pillow_heif
from PIL import Image

from kithguard.core.intake import decode_image
from kithguard.core.picture import Tile

TILE = Tile(32)


def noise(size=(48, 32), seed=0, mode="RGB"):
    length = len(Image.new(mode, size).tobytes())
    return Image.frombytes(mode, size, np.random.default_rng(seed).bytes(length))


def scene(size=(96, 64), seed=0):
    """Smooth and lopsided, so that it survives lossy coding and shows any turn."""
    return noise((4, 3), seed).resize(size, Image.Resampling.BICUBIC)


def encoded(image, kind="PNG", **options):
    """The file for one image, or for a list of frames."""
    first, *rest = image if isinstance(image, list) else [image]
    file = BytesIO()
    if kind == "HEIC":  # without registering the plugin, which intake must not depend on
        heif = pillow_heif.from_pillow(first)
        for frame in rest:
            heif.add_from_pillow(frame)
        heif.save(file, **options)
    else:
        first.save(file, kind, **options, **({"save_all": True, "append_images": rest} if rest else {}))
    return file.getvalue()


def exif(tags):
    block = Image.Exif()
    block.update(tags)
    return block.tobytes()


def chunk(kind, body=b""):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def raw_png(size, rows, *chunks, depth=8, colour=2, interlaced=False):
    """A PNG from rows of packed samples, for kinds that Pillow does not write."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, depth, colour, 0, 0, interlaced))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + bytes(row) for row in rows), 1))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + pixels + chunk(b"IEND")


def with_chunks(png, *chunks, after_pixels=False):
    cut = len(png) - 12 if after_pixels else 33
    return png[:cut] + b"".join(chunks) + png[cut:]


def raw_gif(size, frames):
    """A GIF from (left, top, colour index, disposal) dots. Index 0 is red, 1 is blue and 2 is green."""
    file = b"GIF89a" + struct.pack("<HHBxx", *size, 0x81) + bytes([255, 0, 0, 0, 0, 255, 0, 255, 0, 0, 0, 0])
    for left, top, index, disposal in frames:
        codes = struct.pack("<H", 4 | index << 3 | 5 << 6)  # clear, the one pixel, end
        file += b"!\xf9\4" + bytes([disposal << 2, 0, 0, 0, 0])
        file += b"," + struct.pack("<4HB", left, top, 1, 1, 0) + b"\2\2" + codes + b"\0"
    return file + b";"


def rgb_profile(gamma=2.2, swap_red_and_blue=False):
    """An ICC profile with sRGB's primaries and a plain power curve."""
    primaries = [(0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)]
    if swap_red_and_blue:
        primaries.reverse()
    tags = {name: _xyz(xyz) for name, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries, strict=True)}
    return _profile(b"RGB ", tags | dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), _curve(gamma)))


def grey_profile(gamma):
    return _profile(b"GRAY", {b"kTRC": _curve(gamma)})


def _xyz(values):
    return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(value * 65536) for value in values))


def _curve(gamma):
    return b"curv\0\0\0\0" + struct.pack(">IH2x", 1, round(gamma * 256))


def _profile(space, tags):
    white = _xyz((0.9642, 1, 0.8249))
    tags = tags | {b"wtpt": white}
    table, offset = struct.pack(">I", len(tags)), 132 + 12 * len(tags)
    for name, body in tags.items():
        table += struct.pack(">4sII", name, offset, len(body))
        offset += len(body)
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x12s48x", offset, 2 << 24, b"mntr", space, b"XYZ ", b"acsp", white[8:]
    )
    return header + table + b"".join(tags.values())


def digests(data, tile=TILE):
    return [frame.digest for frame in decode_image(data, tile).frames]


def pixels(frame):
    return np.frombuffer(frame.rgb, np.uint8).reshape(frame.size[1], frame.size[0], 3).astype(int)


def seen(data, tile=TILE):
    """The first tile of a file, as an array."""
    return pixels(decode_image(data, tile).frames[0])


def distance(one, other):
    """The mean difference between two files' first tiles, in levels out of 255."""
    return np.abs(seen(one) - seen(other)).mean()
