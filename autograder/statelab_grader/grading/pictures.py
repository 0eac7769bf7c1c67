"""The pictures in a student's text cell. Only bytes that begin as a bitmap does are passed on."""

import base64
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

_INLINE = re.compile(r"data:image/[\w.+-]+;base64,([A-Za-z0-9+/=]+)")
_LINK = re.compile(
    r"""!\[[^\]]{0,200}\]\(([^\s)]{1,500})|<img [^>]{0,200}?src=["']([^"']{1,500})"""
)
# No SVG, which is markup.
_SIGNATURES = {
    "png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "jpeg": re.compile(rb"\xff\xd8\xff"),
    "gif": re.compile(rb"GIF8[79]a"),
    "webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


@dataclass(frozen=True)
class Picture:
    address: str | None  # a data: address that we wrote; None if it can't be shown


def attached_pictures(attachments: object) -> tuple[Picture, ...]:
    """Those that Jupyter keeps beside a cell's text."""
    bundles = attachments.values() if isinstance(attachments, dict) else ()
    return tuple(_best_of(bundle) for bundle in bundles if isinstance(bundle, dict))


def inline_pictures(text: str) -> Iterator[Picture]:
    """Those that Colab writes into the text itself."""
    return map(_read_picture, _INLINE.findall(text))


def linked_pictures(text: str, folder: str, files: Mapping[str, bytes]) -> Iterator[Picture]:
    """Those that the text takes from the files that were handed in with it."""
    for link in dict.fromkeys(map("".join, _LINK.findall(text))):
        if content := files.get(posixpath.normpath(folder + unquote(link))):
            yield _as_picture(content)


def without_inline_pictures(text: str) -> str:
    return _INLINE.sub("…", text)


def _best_of(bundle: dict[str, object]) -> Picture:
    pictures = map(_read_picture, bundle.values())
    return next((picture for picture in pictures if picture.address), Picture(None))


def _read_picture(encoded: object) -> Picture:
    text = "".join(map(str, encoded)) if isinstance(encoded, list) else str(encoded)
    try:
        return _as_picture(base64.b64decode(text))
    except ValueError:
        return Picture(None)


def _as_picture(content: bytes) -> Picture:
    for kind, signature in _SIGNATURES.items():
        if signature.match(content):
            return Picture(f"data:image/{kind};base64,{base64.b64encode(content).decode()}")
    return Picture(None)
