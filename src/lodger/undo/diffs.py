"""Two versions of a file as lines to show, with no secret in them. Pure."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from lodger.core.secrets import MASK, Redactor, may_be_secret
from lodger.core.text import clipped, storable
from lodger.tools.text_files import LINE_END, shared_ends, sniff

CONTEXT = 3
MOST_COMPARED = 3000  # lines between the first change and the last; the cost is quadratic
MOST_SHOWN, LONGEST_LINE = 300, 1000
_NAMED_VALUE = re.compile(r"""(?<![\w.-])([\w.-]{1,80})["']?[ \t]*[:=]""")
_PASSWORD_IN_ADDRESS = re.compile(r"(://[^\s/:@]*:)[^\s/]+@")
_ONLY_SECRETS = re.compile(r"(^|/)(\.env(\..*)?|[^/]*\.env|\.netrc|\.pgpass|\.git-credentials)$")

Diff = tuple[list[str], str]  # the lines, and a note on what they leave out


def file_diff(path: str, old: bytes, new: bytes, redact: Redactor) -> Diff:
    """Each line begins with `+`, `-` or a space, or with `@` and the number of the next line."""
    before, after = _text(old), _text(new)
    if before is None or after is None:
        return [], "Not a text file."
    if _ONLY_SECRETS.search(path) or any("PRIVATE KEY" in text for text in (before, after)):
        return [], "Not shown, since it may hold secrets."
    # As a whole, since a known secret may span lines.
    earlier, later = (_lines(redact(text)) for text in (before, after))
    start, end = (max(0, same - CONTEXT) for same in shared_ends(earlier, later))
    earlier, later = earlier[start : len(earlier) - end], later[start : len(later) - end]
    if min(len(earlier), len(later)) > MOST_COMPARED:
        return [], "Too much has changed to show it here."
    lines = list(_hunks(earlier, later, start))
    if not lines:
        unseen = "Only line endings, the encoding or a secret changed."
        return [], unseen if old or new else "An empty file."
    rest = len(lines) - MOST_SHOWN
    note = f"{rest:,} more {'line is' if rest == 1 else 'lines are'} not shown." if rest > 0 else ""
    return [line[0] + fit_to_show(line[1:]) for line in lines[:MOST_SHOWN]], note


def fit_to_show(line: str) -> str:
    """Without the value of whatever is named like a secret, which lodger may never have seen."""
    line = _PASSWORD_IN_ADDRESS.sub(rf"\1{MASK}@", storable(line[: LONGEST_LINE * 2]))
    for name in _NAMED_VALUE.finditer(line):
        if may_be_secret(name[1]) and (value := line[name.end() :].lstrip()):
            line = line.removesuffix(value) + MASK
            break
    return clipped(line, LONGEST_LINE)


def _text(data: bytes) -> str | None:
    form = sniff(data)
    return data.removeprefix(form.bom).decode(form.codec, "replace") if form else None


def _lines(text: str) -> list[str]:
    lines = LINE_END.split(text)
    return lines if lines[-1] else lines[:-1]


def _hunks(earlier: Sequence[str], later: Sequence[str], skipped: int) -> Iterator[str]:
    for group in SequenceMatcher(None, earlier, later).get_grouped_opcodes(CONTEXT):
        if first := skipped + group[0][3]:
            yield f"@{first + 1}"
        for change, i, j, k, m in group:
            if change == "equal":
                yield from (f" {line}" for line in later[k:m])
            else:
                yield from (f"-{line}" for line in earlier[i:j])
                yield from (f"+{line}" for line in later[k:m])
