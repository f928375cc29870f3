"""The `mail` tool's arguments, however a model names them."""

import re
from collections.abc import Sequence

from msgspec import Struct, structs

from lodger.core.errors import ToolError
from lodger.core.messages import Json
from lodger.tools.choices import choice

ACTIONS = {
    "unread": "list inbox check new unseen list_unread",
    "search": "find query lookup",
    "read": "get show open view fetch",
    "draft": "save save_draft create_draft",
    "reply": "respond answer",
    "send": "compose write email",
}
_OTHER_NAMES = {
    "query": "q words search keywords",
    "id": "message_id mail_id email_id uid",
    "to": "recipient recipients address",
    "subject": "title",
    "text": "body content message",
}
_LOOKS = ("unread", "search", "read")
_ID = re.compile(r"m\d{1,10}-[0-9a-f]{1,8}")


class MailArgs(Struct, frozen=True):
    action: str = ""
    query: str = ""
    id: str = ""
    to: str = ""
    subject: str = ""
    text: str = ""
    # Understood, but not worth their tokens in every prompt.
    cc: str = ""
    sender: str = ""
    limit: int = 0


def schema_for(actions: Sequence[str]) -> Json:
    names = ["query", "id"] * ("read" in actions) + ["to", "subject", "text"]
    texts = {name: {"type": "string"} for name in names}
    action = {"type": "string", "enum": list(actions)}
    return {"type": "object", "properties": {"action": action, **texts}, "required": ["action"]}


def renamed(args: Json) -> Json:
    """With the usual names, and with text in place of a list or a number."""
    usual = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}
    usual["from"] = "sender"
    given: Json = {}
    for name, value in args.items():
        if value not in (None, "", []):
            key = usual.get(name, name)
            key = name if key != name and (args.get(key) or key in given) else key
            if isinstance(value, list) and all(isinstance(each, str) for each in value):
                value = ("\n" if key == "text" else ", ").join(value)
            given[key] = str(value) if type(value) in (int, float) and key != "limit" else value
    return given


def settled(args: MailArgs) -> MailArgs:
    """With its action, and with all that names a mail either in `id` or in `query`."""
    action = choice(args.action, ACTIONS, "action") or _implied(args)
    words = f"{args.id} {args.query}".strip()
    found = _ID.search(words)
    if not found and args.id.strip(" #").isdecimal() and not args.query:
        raise ToolError("Give the mail's whole id, as a search shows it, or words of it as query.")
    words = args.query or args.id
    if action in _LOOKS:
        fields = [_field("from", args.sender), _field("to", args.to), args.subject]
        words = " ".join(filter(None, [*fields, words, args.text]))
    elif action == "reply" and not words:
        subject = re.sub(r"(?i)^\s*re:", "", args.subject)
        words = f"{_field('from', args.sender or args.to)} {subject}"
    return structs.replace(args, action=action, id=found[0] if found else "", query=words.strip())


def _field(key: str, person: str) -> str:
    parts = [part.strip('<>,"') for part in person.split()]
    addresses = [part for part in parts if "@" in part]
    return " ".join(f"{key}:{part}" for part in addresses[:1] or parts if part)


def _implied(args: MailArgs) -> str:
    if args.text and (args.to or args.id or args.query):
        return "reply" if args.id or args.query else "send"
    return "search" if args.query or args.id or args.sender else "unread"
