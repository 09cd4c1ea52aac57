"""The two things read from EXIF. Broken EXIF counts as none, as it does in a viewer."""

from contextlib import suppress

from PIL.ExifTags import IFD, Base

from kithguard.core.errors import TooLarge
from kithguard.core.intake.prompt import MAX_TEXT_BYTES, prompt_in_comment, prompt_in_texts
from kithguard.core.intake.source import BlockBudget, Truncated
from kithguard.core.intake.tags import read_directory

EXIF_PREFIX = b"Exif\0\0"
_BROKEN = (Truncated, TooLarge)
# ComfyUI writes "prompt:{…}" to Model; its extensions use the others.
_COMFYUI_TAGS = (Base.Model, Base.Make, Base.ImageDescription)


def orientation_in(exif: bytes) -> int:
    with suppress(*_BROKEN):
        return read_directory(exif.removeprefix(EXIF_PREFIX), BlockBudget()).number(Base.Orientation, 1)
    return 1


def prompt_in_exif(exif: bytes) -> str | None:
    exif = exif.removeprefix(EXIF_PREFIX)
    with suppress(*_BROKEN):
        main = read_directory(exif, BlockBudget())
        for tag in _COMFYUI_TAGS:
            name, _, graph = str(main.raw(tag)[:MAX_TEXT_BYTES], "utf-8", "replace").partition(":")
            if name.lower() == "prompt" and (prompt := prompt_in_texts({"prompt": graph.rstrip("\0")})):
                return prompt
        # Fooocus leaves its comment in the main directory.
        holder = main
        if Base.UserComment not in main.entries and IFD.Exif in main.entries:
            holder = read_directory(exif, BlockBudget(), main.number(IFD.Exif))
        if len(comment := holder.raw(Base.UserComment)) <= MAX_TEXT_BYTES:
            return prompt_in_comment(_comment_text(bytes(comment)))
    return None


def _comment_text(comment: bytes) -> str:
    codec, body = "utf-8", comment
    if comment[:8] in (b"ASCII\0\0\0", bytes(8)):
        body = comment[8:]
    elif comment[:8] == b"JIS\0\0\0\0\0":
        codec, body = "shift_jis", comment[8:]
    elif comment[:8] == b"UNICODE\0":
        body = comment[8:]
        # Writers disagree on the byte order, whatever the header says. The settings' ASCII shows it.
        codec = "utf-16-le" if body[1::2].count(0) > body[::2].count(0) else "utf-16-be"
    return body.decode(codec, "replace").strip("\0\ufeff")
