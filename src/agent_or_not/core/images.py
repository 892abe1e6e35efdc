"""Which of a case's images a model is shown, where they go, and the most tokens that they take."""

from collections.abc import Sequence
from dataclasses import replace

from agent_or_not.core.messages import Image, Request
from agent_or_not.core.model import ModelInfo

_MIN_IMAGE_TOKENS = 1600
_PIXELS_PER_TOKEN = 400
"""This errs towards more tokens: Claude has 750 pixels a token, and GPT's nano models 416."""


def images_shown_to(info: ModelInfo, images: Sequence[Image]) -> tuple[Image, ...]:
    """Return the images that this model is shown, each with the most tokens that it may take."""
    return tuple(
        replace(image, tokens=info.image_tokens or _estimate_image_tokens(image))
        for image in images
        if image.needed or info.vision
    )


def with_images(request: Request, images: tuple[Image, ...]) -> Request:
    """Add the images to the request's first user message, which holds the case's text."""
    messages = list(request.messages)
    for place, message in enumerate(messages if images else ()):
        if message.role == "user":
            messages[place] = replace(message, images=images)
            return replace(request, messages=tuple(messages))
    return request


def _estimate_image_tokens(image: Image) -> int:
    return max(_MIN_IMAGE_TOKENS, image.width * image.height // _PIXELS_PER_TOKEN)
