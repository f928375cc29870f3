"""How well a request fits a tool that is known by little more than its description."""

import re

from lodger.providers.guided.options import FINDER, Option
from lodger.providers.guided.words import topics

_NUMBER = re.compile(
    r"\d+(?:\.\d+)?|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|\w+teen|twenty|thirty|forty|fifty|hundred|thousand|million|twice|half|dozen)\b",
    re.IGNORECASE,
)
_NAMES_A_HIDDEN_TOOL = 2.0
_NAMES = re.compile(r"(?<=\s)[A-Z]\w*")  # values to pass on, which no description holds


def relevance(text: str, option: Option) -> float:
    """Log-odds that the tool serves the request. The weights are rounded from a logistic fit."""
    asked, common = topics(text), topics(_NAMES.sub("", text))
    if option.tool == FINDER and asked & topics(option.description.partition(":")[2]):
        return _NAMES_A_HIDDEN_TOOL
    name = topics(option.name)
    description = topics(option.description[:400])
    known = name | description | topics(" ".join(e.request for e in option.examples))
    for key, schema in option.properties.items():
        known |= topics(f"{key} {schema.get('description', '')} {schema.get('enum', '')}")
    needed = sum(
        option.properties[key].get("type") in ("number", "integer") for key in option.required
    )
    given = len(_NUMBER.findall(text))
    return (
        -2.5
        + 4.3 * _share(name, asked)
        + 1.8 * _share(description, asked)
        + 1.3 * _share(common, known)
        + 1.4 * min(len(asked & known) / 6, 1)
        - 1.9 * (needed > given)
        - 2.6 * (needed > 0 and not given)
    )


def _share(words: set[str], among: set[str]) -> float:
    return len(words & among) / max(len(words), 1)
