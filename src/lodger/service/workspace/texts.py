"""A file as an editor shows it, and the edited text in the form that the file had."""

import codecs
import os
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from msgspec import Struct

from lodger.core.errors import TooLargeError, UsageError
from lodger.core.text import SAMPLE_BYTES, digest, storable
from lodger.safe_files import open_regular
from lodger.service.workspace.browsing import WorkspacePlace
from lodger.tools.paths import size_in_words
from lodger.tools.text_files import LINE_END, TextFormat, shared_ends, sniff

LARGEST_EDITED = SAMPLE_BYTES  # so that all of it tells the encoding


class EditableText(Struct, rename="camel"):
    """With a `problem` there is no `text`. Send `version` and `encoding` back with an edit."""

    size: int
    text: str = ""  # with Unix line ends
    version: str = ""
    encoding: str = ""
    read_only: bool = False
    problem: str = ""
    last_save: int = 0  # the turn that stands for the file's last save, for undo


def read_text(place: WorkspacePlace) -> EditableText:
    with open_regular(place.real) as file:
        size, data = os.fstat(file.fileno()).st_size, file.read(LARGEST_EDITED + 1)
    form = sniff(data[:LARGEST_EDITED])
    if form is None:
        return EditableText(size, problem="This is not a text file, so it can't be edited here.")
    if len(data) > LARGEST_EDITED:
        most = size_in_words(LARGEST_EDITED)
        return EditableText(size, problem=f"This file is too large to edit here: over {most}.")
    with suppress(UnicodeError):
        text = form.decode(data)
        if storable(text) == text and form.encode(text) == data:
            read_only = not os.access(place.real, os.W_OK)
            return EditableText(size, LINE_END.sub("\n", text), digest(data), form.codec, read_only)
    return EditableText(size, problem="This file holds bytes that saving it here would damage.")


def encode_like(old: bytes, text: str, encoding: str | None) -> bytes:
    """`encoding` is the one that the editor read: an edit can change what the bytes look like."""
    form = sniff(old) or TextFormat()
    text = _with_line_ends(old.removeprefix(form.bom).decode(form.codec, "replace"), text, form)
    try:
        if encoding and codecs.lookup(encoding) != codecs.lookup(form.codec):
            bom = "\ufeff".encode(encoding, "ignore") if form.bom else b""
            form = replace(form, codec=encoding, bom=bom)
        data = form.encode(text)
    except UnicodeEncodeError as error:
        line = len(LINE_END.findall(text, 0, error.start)) + 1
        raise UsageError(
            f"Line {line} holds {text[error.start]!r}, which this file's encoding ({form.codec}) "
            "lacks. Remove it, or save the file as UTF-8."
        ) from None
    except (LookupError, ValueError):
        raise UsageError("There is no such encoding. Leave it out, or send utf-8.") from None
    if len(data) > LARGEST_EDITED:
        raise TooLargeError(f"The text is over {size_in_words(LARGEST_EDITED)}. Split it up.")
    return data


def _with_line_ends(old: str, new: str, form: TextFormat) -> str:
    """A file may mix line ends. Each line keeps its own, or takes that of one that it replaces."""
    ends, (*lines, last) = LINE_END.findall(old), LINE_END.split(new)
    earlier = LINE_END.split(old)[:-1]
    start, end = shared_ends(earlier, lines)
    stop, edited = len(earlier) - end, lines[start : len(lines) - end]
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for number in range(start, stop):
        places[earlier[number]].append(number)
    origins = [places[line].popleft() if places[line] else None for line in edited]
    freed = (ends[number] for number in sorted(chain.from_iterable(places.values())))
    middle = [next(freed, form.newline) if each is None else ends[each] for each in origins]
    text = "".join(map(str.__add__, lines, [*ends[:start], *middle, *ends[stop:]])) + last
    has_lost_a_line = len(LINE_END.findall(text)) != len(lines)  # a CR met an empty line's LF
    return LINE_END.sub(form.newline, new) if has_lost_a_line else text
