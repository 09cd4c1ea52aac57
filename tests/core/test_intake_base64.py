import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.errors import InvalidImage, TooLarge
from kithguard.core.intake import decode_base64
from kithguard.core.limits import IMAGE_BYTES

PREFIXES = [
    "",
    "data:image/png;base64,",
    "data:;base64,",
    ' DATA:image/jpeg;name="猫, 2.jpg";charset=utf-8;BASE64,',
]


@given(
    st.binary(min_size=1, max_size=300),
    st.sampled_from([base64.b64encode, base64.urlsafe_b64encode]),
    st.sampled_from(["", "\n", "\r\n"]),
    st.booleans(),
    st.sampled_from(PREFIXES),
)
def test_every_spelling_gives_the_same_bytes(data, encode, newline, padded, prefix):
    text = encode(data).decode()
    text = text if padded else text.rstrip("=")
    text = "".join(text[start : start + 76] + newline for start in range(0, len(text), 76))
    assert decode_base64(prefix + text) == data


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("data:image/png;base64,", "empty"),
        ("data:image/svg+xml,<svg/>", "data URL"),
        ("/home/me/cat.png", "base64"),
        ("b'aGVsbG8='", "base64"),
        ("aGVsb", "base64"),
        ("aGk=aGk=", "base64"),
        ("猫猫猫猫", "base64"),
        ("\ud800AAA", "base64"),
    ],
)
def test_garbage_is_an_invalid_image(text, cause):
    with pytest.raises(InvalidImage, match=cause):
        decode_base64(text)


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
def test_the_limit_counts_decoded_bytes(encode):
    assert len(decode_base64(encode(bytes(IMAGE_BYTES)).decode())) == IMAGE_BYTES
    with pytest.raises(TooLarge, match="64 MiB"):
        decode_base64(encode(bytes(IMAGE_BYTES + 1)).decode())
