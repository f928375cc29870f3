"""A job that begins with news: what a watch saw, or what a webhook got.

Told that it may stay quiet, a small model always does or never does. So it is asked a plain yes or
no first, and only a clear no keeps the news from the user.
"""

import math
import re
from collections.abc import Iterator

from lodger.core.messages import AssistantMessage, Message, Seen, Thing, UserMessage
from lodger.core.model import Reply
from lodger.guided.consultation import Consultation
from lodger.guided.rounds import NEWS, Round

QUIET = "NOTHING"
CLEAR_NO = 0.3  # the odds of a yes
SURE_OF_LANGUAGE = 0.6  # a guess at a short task is often wrong
_WORKED = (  # model-written
    ("warn me if the freezer gets above -10", "Was: freezer -19\nNow: freezer -18", "no"),
    ("keep me posted", "Added: Choir is cancelled", "yes"),
    ("let me know when the import breaks", "import done, 52 rows", "no"),
    ("let me know when the import breaks", "import: permission denied", "yes"),
    ("tell me when Ines writes", "From Gym: New classes", "no"),
)


def set_news_apart(this: Round) -> tuple[Seen, ...]:
    """Leaves the round with the user's own words, so that the news can't choose the moves."""
    parts = this.message.parts
    if [part.author for part in parts] != ["stranger", "owner"]:
        return ()
    this.message = UserMessage(parts[1].text)
    return (Seen(NEWS, (Thing("", "", parts[0].text),)),)


async def is_wanted(consultation: Consultation, this: Round) -> bool:
    reply = await consultation.first_word([*_worked(), _question(this.message.text, this.news)])
    yes, no = _odds(reply, "yes"), _odds(reply, "no")
    return yes >= CLEAR_NO * (yes + no)


async def leave_only_news(consultation: Consultation, this: Round) -> None:
    """Shown "shout if a backup fails", a small model reports a failure whatever the news is."""
    ask = UserMessage(f'"{this.message.text[:200]}"\nWhich language is that? Answer in one word.')
    reply = await consultation.first_word([ask])
    language = reply.text.strip(" \n*.")
    is_sure = math.exp(max(_first_token(reply).values(), default=0)) >= SURE_OF_LANGUAGE
    this.message = UserMessage("")
    this.language = language if is_sure and re.fullmatch(r"[A-Z][a-z]{2,14}", language) else ""


def _worked() -> Iterator[Message]:
    for request, news, answer in _WORKED:
        yield from (_question(request, news), AssistantMessage(answer))


def _question(request: str, news: str) -> UserMessage:
    ask = "Has what the request waits for happened? Answer yes or no."
    return UserMessage(f"Request: {request}\nNew:\n{news}\n{ask}")


def _odds(reply: Reply, word: str) -> float:
    if not (first := _first_token(reply)):
        return float(reply.text.strip(" \n*\"'.").lower() == word)
    return sum(math.exp(odds) for token, odds in first.items() if token.strip().lower() == word)


def _first_token(reply: Reply) -> dict[str, float]:
    """Its alternatives, after any blank ones. Empty if the server gives no odds."""
    tokens = (each for each in reply.logprobs if each and max(each, key=each.__getitem__).strip())
    return dict(next(tokens, {}))
