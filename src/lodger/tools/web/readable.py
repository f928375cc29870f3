"""Turns a downloaded body into text worth a model's time."""

import logging
import re
import tempfile
import warnings

from lodger.core.errors import ToolError
from lodger.tools.text_files import sniff
from lodger.tools.web.addresses import WebError
from lodger.tools.web.bodies import FetchedPage, decode_page
from lodger.tools.web.feeds import is_feed, read_feed

LONGEST_PDF = 2_000_000  # characters
SHORT_ARTICLE = 250  # characters; less than this may be a scrap of a page that is no article

_NOT_TEXT = re.compile(r"(image|audio|video|font)/(?!svg)|application/(zip|gzip)")
_LOOKS_LIKE_HTML = re.compile(r"\s*<(!doctype html|html|head|body)", re.IGNORECASE)
_UNSEEN = ("script", "style", "noscript", "template", "svg", "head", "nav")
_BLOCKS = ("p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "pre", "section", "dt", "dd")


def readable(page: FetchedPage, whole: bool = False) -> str:
    """Of a web page, only the article, unless `whole`."""
    body, media_type, charset = page.body, page.media_type, page.charset
    if body[:1024].lstrip().startswith(b"%PDF-"):
        return _pdf_text(page)
    if is_feed(body):
        return read_feed(page).text
    if (not charset and sniff(body) is None) or _NOT_TEXT.match(media_type):
        raise WebError("That address holds a file that is not text, such as a picture.")
    text = decode_page(body, charset)
    if "html" in media_type or (media_type != "text/plain" and _LOOKS_LIKE_HTML.match(text)):
        text = html_text(text, whole)
    return text.strip() or "The page has no readable text. It may need JavaScript."


def _pdf_text(page: FetchedPage) -> str:
    from lodger.tools.documents import document_text

    if page.cut:
        raise WebError(f"The PDF is over {len(page.body):,} bytes. Save it in the workspace.")
    with tempfile.TemporaryFile() as file:
        file.write(page.body)
        file.flush()
        try:
            return document_text(file, "pdf", "The PDF", LONGEST_PDF).strip()
        except ToolError as error:
            raise WebError(str(error)) from None


def html_text(html: str, whole: bool = False) -> str:
    warnings.filterwarnings("ignore", "SOCKS support")  # for a downloader that lodger never uses
    import trafilatura

    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    html = re.sub(r"^\s*<\?xml[^>]*>", "", html)
    tree = trafilatura.load_html(html if _LOOKS_LIKE_HTML.match(html) else f"<html>{html}</html>")
    if tree is None:
        return ""
    title = " ".join((tree.findtext(".//title") or "").split())
    text = "" if whole else trafilatura.extract(tree, include_comments=False, fast=True) or ""
    if len(text) < SHORT_ARTICLE:
        for element in list(tree.iter(*_UNSEEN)):
            element.drop_tree()
        for element in tree.iter(*_BLOCKS, "td", "th"):
            element.tail = ("\n" if element.tag in _BLOCKS else " ") + (element.tail or "")
        lines = (" ".join(line.split()) for line in tree.text_content().splitlines())
        text = "\n".join(filter(None, lines))
    return text if text.startswith(title) else f"{title}\n\n{text}"
