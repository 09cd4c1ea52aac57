"""Fetches an image by URL, from the hosts that the operator lists and no others."""

import asyncio
import functools
from collections.abc import Callable, Sequence

import httpx

from kithguard.core import limits
from kithguard.core.errors import InvalidImage, InvalidRequest, TooLarge, Unavailable

_TIMEOUT_SECONDS = 30


async def fetch_image(address: str, hosts: Sequence[str], reserve: Callable[[int], None]) -> bytes:
    try:
        url = httpx.URL(address.strip())
    except httpx.InvalidURL:
        raise InvalidRequest("The image URL is not valid.") from None
    if url.scheme != "https" or url.netloc.decode() not in {host.lower() for host in hosts}:
        raise InvalidRequest(
            "Image URLs are fetched only by https, from hosts that the operator lists with --image-host. "
            "Send the image itself, as base64 or an upload."
        )
    body = bytearray()
    try:
        # No redirects, which could lead anywhere, and no compression, which could hide any size.
        async with (
            asyncio.timeout(_TIMEOUT_SECONDS),
            httpx.AsyncClient(timeout=None, verify=_trusted()) as client,
            client.stream("GET", url, headers={"accept-encoding": "identity"}) as response,
        ):
            if response.status_code != httpx.codes.OK:
                error = Unavailable if response.is_server_error else InvalidImage
                raise error(f"{url.host} answered {response.status_code} for the image URL.")
            async for chunk in response.aiter_raw():
                reserve(2 * len(chunk))
                body += chunk
                if len(body) > limits.IMAGE_BYTES:
                    raise TooLarge("The image at the URL is over the limit of 64 MiB.")
    except (httpx.HTTPError, TimeoutError) as error:
        raise Unavailable(f"Could not fetch the image from {url.host} ({type(error).__name__}).") from None
    return bytes(body)


# Loading the authorities takes longer than most fetches.
_trusted = functools.cache(httpx.create_ssl_context)
