"""What "it", "that file" and "the result" refer to."""

import re
from collections.abc import Sequence

from lodger.providers.guided.clauses import instruction
from lodger.providers.guided.scene import Done, Turn
from lodger.providers.guided.words import FILE, FOLDER, FUNCTION_WORDS, URL, mentions, word_set

_PRONOUN = re.compile(
    r"(?i)(?:it|that|this|them|those|these|what (?:it|you) \w+"
    r"|(?:the|its|that|this|your|their) (?:\w+ )?(?:results?|output|answer|reply|contents?|text"
    r"|list|listing|summary|translation|joke|poem|haiku|story)"
    r"|(?:the (?:contents?|text)|everything) (?:of|in|from) (?:the file )?\S+\.\w+)"
)
_POINTS_BACK = re.compile(r"(?i)\b(?:it|its|that|this|them|those|these|the (?:result|text|file))\b")
_POINTS_ON = re.compile(
    r"(?i)\b(?:mention|name[sd]|point|refer|link|list(?:s|ed)\b|first|second|third|last|only|one\b"
    r"|inside|in (?:it|there)|you find|about)"
)
_FOLDER = re.compile(
    r"(?i)(?:folder|directory) (?:called|named) ([\w-]+)|([\w-]+) (?:folder|directory)"
)
_NO_NAME = FUNCTION_WORDS | word_set("current working workspace main root top same whole")
_ORDINALS = {"first": 0, "second": 1, "third": 2, "last": -1}


def is_pronoun(words: str) -> bool:
    return _PRONOUN.fullmatch(words) is not None


def draws_on_a_file(words: str) -> bool:
    """As "the total in a.txt" does, and "see a.txt" does not."""
    return bool(re.match(r"(?i)(?:the|an?|everything) ", words) and mentions(words, FILE, URL))


def with_its_file(clause: str, turns: Sequence[Turn]) -> str:
    """ "Rename it" says too little to route, so the file that was just used takes its place."""
    order = re.match(r"(?i)(delete|rename|move) (?:it|(?:that|the) file)\b(?= to |\W*$)", clause)
    calls = [done.call for turn in turns[-1:] for done in turn.done if done.ok]
    path = str(calls[-1].args.get("path", "")) if calls else ""
    return f"{order[1]} {path}{clause[order.end() :]}" if order and mentions(path, FILE) else clause


def points_back(clause: str) -> bool:
    """Whether the clause works on earlier material, and brings none of its own."""
    return not re.search(r'[:"“\n]', clause) and _POINTS_BACK.search(clause) is not None


def last_text(turns: Sequence[Turn]) -> str:
    """The latest thing that the user has seen or a tool has found."""
    for turn in reversed(turns):
        result = next((done.result.text for done in reversed(turn.done) if done.ok), "")
        if text := (
            result if not turn.reply or (result and result.strip() in turn.reply) else turn.reply
        ):
            return text
    return ""


def places(clause: str, argument: str, turns: Sequence[Turn]) -> list[str]:
    """The files or addresses that a clause which names none may mean."""
    shape = URL if argument == "url" else FILE
    calls = [done for turn in turns for done in turn.done if done.ok]
    if calls and (_POINTS_ON.search(clause) or calls[-1].call.name == "list_dir"):
        found = _named_by(calls[-1], shape)
        wanted = [i for word, i in _ORDINALS.items() if re.search(rf"\b{word}\b", clause)]
        if found:
            return [found[wanted[0]]] if wanted and wanted[0] < len(found) else found
    for turn in reversed(turns):
        used = [str(done.call.args.get(argument, "")) for done in turn.done if done.ok]
        if named := mentions("\n".join(used), shape)[-1:] or mentions(turn.text[:2000], shape)[-1:]:
            return named
    return []


def named_in(clause: str, paths: list[str]) -> list[str]:
    """Those that the clause names loosely, as "my shopping list" does shopping.txt."""
    words = instruction(clause)
    if mentions(words, FILE, FOLDER, URL):
        return []
    return [path for path in paths if _loosely(path).search(words)]


def spelt_out(clause: str, path: str) -> str:
    *_, last = _loosely(path).finditer(instruction(clause))
    return f"{clause[: last.start()]}{path}{clause[last.end() :]}"


def _loosely(path: str) -> re.Pattern[str]:
    name = path.rstrip("/").rpartition("/")[2].partition(".")[0]
    words = "[-_ ]".join(map(re.escape, re.split(r"[-_]", name)))
    return re.compile(
        rf"(?i)\b(?:(?:my|the|our) )?{words}(?: (?:list|file|notes?|folder|directory))?\b"
    )


def folder(clause: str, turns: Sequence[Turn]) -> str:
    """The folder that a clause names in words, or points back to; else the workspace."""
    named = (match[1] or match[2] for match in _FOLDER.finditer(clause))
    if name := next((name for name in named if name.lower() not in _NO_NAME), ""):
        return name
    listed = [done.call for turn in turns for done in turn.done if done.call.name == "list_dir"]
    same = listed and re.search(r"(?i)\b(?:it|that|again)\b", clause)
    return str(listed[-1].args.get("path", ".")) if same else "."


def suggestion(error: str) -> str:
    """The one path that a tool's error offers in place of a wrong one."""
    offered = re.search(r"Did you mean (.+)\?", error)
    return offered[1] if offered and " or " not in offered[1] else ""


def _named_by(done: Done, shape: str) -> list[str]:
    if done.result.untrusted and shape != URL:
        return []  # a stranger must not choose which of the owner's files is opened
    found = mentions(done.result.text[:4000], shape)
    folder = str(done.call.args.get("path", ".")).rstrip("/")
    if done.call.name == "list_dir" and folder not in ("", "."):
        return [f"{folder}/{name}" for name in found]
    return [name for name in found if name not in done.call.args.values()]
