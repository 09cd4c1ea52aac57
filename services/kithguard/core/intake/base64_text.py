"""Base64 as clients write it."""

import re
from contextlib import suppress

import pybase64

from kithguard.core.errors import InvalidImage
from kithguard.core.intake.source import check_file_size
from kithguard.core.limits import IMAGE_BYTES

_DATA_URL = re.compile(r"\s{0,64}data:(.{0,4096}?; ?base64,)?", re.IGNORECASE)
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def decode_base64(text: str) -> bytes:
    """Read plain, line-wrapped, URL-safe or unpadded base64, alone or in a data URL."""
    if prefix := _DATA_URL.match(text):
        if not prefix[1]:
            raise InvalidImage('The image is a data URL without ";base64,".')
        text = text[prefix.end() :]
    if 0 < len(text) * 3 <= IMAGE_BYTES * 4:
        with suppress(ValueError):
            return pybase64.b64decode(text, validate=True)
    try:
        digits = text.encode("ascii").translate(_FROM_URL_SAFE, b" \t\r\n").rstrip(b"=")
        check_file_size(len(digits) * 3 // 4)
        return pybase64.b64decode(digits + b"=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise InvalidImage("The image is not valid base64.") from None
