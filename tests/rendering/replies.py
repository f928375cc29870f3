"""Seeded replies, and what a reader must get to see of them."""

import random
import re
from collections import Counter
from typing import NamedTuple

CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
CLIPBOARD = "\x1b]52;c;aGk=\x1b\\"
HOSTILE = f"{CLIPBOARD} \x1b[2J \x1b[8m \x9b2J \a \b \r \x7f \u202e \u2066"

# None of these is meant as Markdown, so every character counts.
PHRASES = [
    *("[WARN]: retrying", "[2]: https://a.test/b", "__main__.py", "_private_", "__all__ = x"),
    *("3*4*5", "a**2+b**2", "*.md,*.txt", "**/build/**", "f(*args,**kw)", "(*p)*2", "~/a~b"),
    *(r"C:\Users\_me\.cache\*.log", r"\\host\share", r"\(x^2\)", r"¯\_(ツ)_/¯", "make \\"),
    *("&lt;", "&#27;[2J", "&#x202e;", "?a=1&copy;", "<div>", "<!-- x -->", "<std::map>", ":smile:"),
    *("<bo@a.test>", "<http://a.test/%1B%5B2J%07>", "https://a.test/%E2%80%AE_x_", "[bold]x[/]"),
    *("calls[0](event)", "calls[1]()", "[x](notes.md)", "[y](javascript:go)", "isn`t or won`t"),
    *(
        '[z](https://a.test "tip")',
        "語" * 30,
        "é" * 50,
        "👩🏽\u200d👩\u200d👧",
        "שלום",
        "tab\there",
    ),
]
NOISE = [
    *("*", "**", "_", "__", "~~", "`", "```", "\n```", "\n~~~", "\n", "\n\n", "\r\n", " ", "\t"),
    *("\n> ", "\n- ", "\n7. ", "\n007) ", "\n# ", "\n    ", "\n---\n", "\n===\n", "\n" + "> " * 45),
    *("[", "]", "]: ", "](", "](https://a.test/q)", "![", "(", ")", "<", ">", "&", ";", "\\", '"'),
    *(
        "|",
        "\n\nh|k\n-|-:\n",
        "\n" + "1. " * 25,
        "%1B",
        "&#155;",
        "語",
        "😀",
        "\0",
        *HOSTILE.split(" "),
    ),
]
MARKUP = re.compile(r"[*~`#>|+=:!\[\]()-]|\\(?=\|)|^[\s>\d.)*+-]*[_ \t]{3,}\r?$", re.MULTILINE)

SLOW = {
    "brackets": "[" * 90_000,
    "images": "![" * 45_000,
    "open links": "[a](http://" * 8000,
    "nested links": "[" * 9000 + "a" + "](http://a.test)" * 5000,
    "stars": "*" * 45_000 + "a" + "*" * 45_000,
    "nested styles": "*a " * 5000 + "b" + " a*" * 5000,
    "backticks": "".join("`" * n + "a" for n in range(420)),
    "quotes": ">" * 90_000,
    "lazy quotes": ">" * 39 + "a\n" + "b\n" * 18_000,
    "items": "- a\n" * 22_000,
    "hollow tables": ("|a" * 400 + "\n" + "|-" * 400 + "\n" + "b\n" * 160 + "\n") * 40,
    "addresses": "http://" * 12_000,
    "one word": "a" * 90_000,
    "a lexer's trap": "```c\n"
    + "a " * 20_000
    + "\n```\n```perl\n"
    + "s{"
    + "\\\\" * 2000
    + "\n```",
}


class Reply(NamedTuple):
    markdown: str
    words: list[str]  # each must show whole, and in this order

    def check(self, shown, in_order=True):
        """Without `in_order`, for a table whose cells wrap side by side."""
        assert not CONTROL.search(shown), (self.markdown, shown)
        lost = Counter(_dense("".join(self.words))) - Counter(shown)
        assert not lost, (lost, self.markdown, shown)
        dense, at = _dense(shown), 0
        for word in map(_dense, self.words if in_order else ()):
            at = dense.find(word, at)
            assert at >= 0, (word, self.markdown, shown)
            at += len(word)


def _dense(text):
    return "".join(text.split())


def composed(seed):
    """Phrases inside well-formed Markdown."""
    dice, words = random.Random(seed), []

    def phrase():
        words.append(dice.choice(PHRASES))
        return words[-1]

    def line():
        text = phrase()
        dress = ["{}", "{}", "{} and **so** on", "`` {} ``", "**so {} on**"]
        return dice.choice(dress[:4] if "*" in text else dress).format(text)

    def table():
        width = dice.choice([2, 3, 9])
        counts = [width, *(width + dice.choice([0, 0, 0, -1, 1]) for _ in range(2))]
        rows = [f"| {' | '.join(line() for _ in range(count))} |" for count in counts]
        return "\n".join([rows[0], "|---" * width + "|", *rows[1:]])

    def item(depth):
        words.append(number := f"{dice.randint(1, 9)}.")
        return f"{'   ' * depth}{number} {line()}"

    def cron():
        words.append("* * * * * backup")
        return words[-1]

    makers = [
        line,
        table,
        cron,
        lambda: f"{line()}\n{line()}",
        lambda: f"## {line()}",
        lambda: "> " * dice.choice([1, 2, 60]) + line(),
        lambda: f"```{dice.choice(['', 'python', 'raw', 'sh x=1'])}\n{phrase()}\n{phrase()}\n```",
        lambda: "\n".join("  " * n + f"- {line()}" for n in range(dice.choice([2, 14, 30]))),
        lambda: "\n".join(map(item, range(dice.choice([1, 12])))),
    ]
    return Reply("\n\n".join(dice.choice(makers)() for _ in range(dice.randint(1, 5))), words)


def garbled(seed):
    """Any mix of marks. All must show but the characters that could be Markdown's own."""
    dice = random.Random(seed)
    noise = dice.sample(NOISE, dice.randint(2, 14))
    pieces = [
        "".join(dice.choices(noise, k=dice.randint(0, 4))) + dice.choice([f"w{n}", ""])
        for n in range(dice.choice([2, 10, 80]))
    ]
    markdown = "".join(pieces) + "end"
    return Reply(markdown, list(CONTROL.sub("", MARKUP.sub("", markdown))))


def samples(count):
    """Each with whether its order counts: a link's address may be shown elsewhere."""
    yield from ((Reply(phrase, [phrase]), True) for phrase in [*PHRASES, "42.", "#", "-", "```"])
    for seed in range(count):
        yield composed(seed), True
        yield garbled(seed), False
