"""Turns a downloaded body into text worth a model's time."""

import logging
import re
import warnings
from contextlib import suppress

from lodger.core.text import decode_text
from lodger.tools.text_files import sniff
from lodger.tools.web.addresses import WebError

SHORT_ARTICLE = 250  # characters; less than this may be a scrap of a page that is no article

_DECLARED = re.compile(rb"""(?:<meta[^>]+charset|<\?xml[^>]+encoding)=["']?([\w-]+)""", re.I)
_NOT_TEXT = re.compile(r"(image|audio|video|font)/(?!svg)|application/(pdf|zip|gzip)")
_LOOKS_LIKE_HTML = re.compile(r"\s*<(!doctype html|html|head|body)", re.IGNORECASE)
_UNSEEN = ("script", "style", "noscript", "template", "svg", "head", "nav")
_BLOCKS = ("p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "pre", "section", "dt", "dd")


def readable(body: bytes, media_type: str, charset: str | None) -> str:
    is_binary = not charset and sniff(body) is None
    if is_binary or _NOT_TEXT.match(media_type) or body.startswith(b"%PDF-"):
        raise WebError("That address holds a file that is not text, such as a PDF or a picture.")
    text = decode_page(body, charset)
    if "html" in media_type or (media_type != "text/plain" and _LOOKS_LIKE_HTML.match(text)):
        text = html_text(text)
    return text.strip() or "The page has no readable text. It may need JavaScript."


def decode_page(body: bytes, charset: str | None) -> str:
    declared = _DECLARED.search(body[:2048])
    if name := charset or (declared[1].decode() if declared else None):
        # As in a browser: pages that claim Latin-1 use Windows' additions to it.
        name = "cp1252" if name.lower() in ("iso-8859-1", "latin1", "us-ascii") else name
        with suppress(LookupError, ValueError):
            return body.decode(name, "replace").lstrip("\ufeff")
    return decode_text(body)


def html_text(html: str) -> str:
    warnings.filterwarnings("ignore", "SOCKS support")  # for a downloader that lodger never uses
    import trafilatura

    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    html = re.sub(r"^\s*<\?xml[^>]*>", "", html)
    tree = trafilatura.load_html(html if _LOOKS_LIKE_HTML.match(html) else f"<html>{html}</html>")
    if tree is None:
        return ""
    title = " ".join((tree.findtext(".//title") or "").split())
    text = trafilatura.extract(tree, include_comments=False, fast=True) or ""
    if len(text) < SHORT_ARTICLE:
        for element in list(tree.iter(*_UNSEEN)):
            element.drop_tree()
        for element in tree.iter(*_BLOCKS, "td", "th"):
            element.tail = ("\n" if element.tag in _BLOCKS else " ") + (element.tail or "")
        lines = (" ".join(line.split()) for line in tree.text_content().splitlines())
        text = "\n".join(filter(None, lines))
    return text if text.startswith(title) else f"{title}\n\n{text}"
