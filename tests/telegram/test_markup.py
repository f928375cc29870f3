import random
import re

import pytest

from lodger.channels.chat.markup import literal, parse, plain, to_html
from lodger.channels.chat.splitting import MAX_UNITS, messages_of
from tests.telegram.html_rules import check_text

FAMILY = "👩🏽\u200d👩\u200d👧"


def rendered(markdown):
    return [to_html(message) for message in messages_of(markdown)]


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("**a** *b* ~~c~~ `d<e`", "<b>a</b> <i>b</i> <s>c</s> <code>d&lt;e</code>"),
        ("# Plan **now**\ntext", "<b>Plan now</b>\n\ntext"),
        ("<br> & <b>x</b> &nbsp;", "&lt;br&gt; &amp; &lt;b&gt;x&lt;/b&gt; &amp;nbsp;"),
        ("```py\na<b\n```", '<pre><code class="language-py">a&lt;b</code></pre>'),
        ('```"><b>\nx\n```', '<pre>"&gt;&lt;b&gt;\nx</pre>'),
        ("a|b\n-|-\nc|d|spare", "<pre>a|b\n-|-\nc|d|spare</pre>"),
        ("```\nnever closed", "<pre>never closed</pre>"),
        ("- a\n  - b\n- c", "• a\n   • b\n• c"),
        ("7. a\n8. b", "7. a\n8. b"),
        ("> a\n>> b", "<blockquote>a\n\nb</blockquote>"),
        ("[a](https://x.test/?p=1&q=2)", '<a href="https://x.test/?p=1&amp;q=2">a</a>'),
        ("[a](notes.md) [b](tg://user?id=1)", "[a](notes.md) [b](tg://user?id=1)"),
        ("[a](http://localhost/x)", "a (http://localhost/x)"),
        ("![cat](https://x.test/c.png)", '<a href="https://x.test/c.png">cat</a>'),
        ("**see `x`**", "<b>see </b><code>x</code>"),
        ("a|bb\n-|-\nccc|d", "<pre>a   | bb\n--- | --\nccc | d</pre>"),
        ("2*3*4 and snake_case_name", "2*3*4 and snake_case_name"),
        ("[1]: https://x.test", "[1]: https://x.test"),
        ("```\n```", "```\n```"),
        ("lone \ud83d", "lone \ufffd"),
    ],
)
def test_markdown_becomes_telegram_html(markdown, html):
    assert rendered(markdown) == [html]


@pytest.mark.parametrize("blank", ["", " \n\t", "\u200b\u2800"])
def test_blank_text_makes_no_message(blank):
    assert rendered(blank) == []


@pytest.mark.parametrize(
    "markdown", [">" * 500 + " deep", "- " * 300 + "deep", "*a " * 900 + "deep" + " a*" * 900]
)
def test_deep_nesting_loses_no_words(markdown):
    assert "deep" in "".join(map(check_text, rendered(markdown)))


def test_a_long_code_block_reopens_in_each_message_and_is_cut_between_lines():
    lines = [f"print({n} < 1)" for n in range(900)]
    parts = rendered("```python\n" + "\n".join(lines) + "\n```")
    assert len(parts) > 2
    assert all(part.startswith('<pre><code class="language-python">') for part in parts)
    assert [line for part in parts for line in check_text(part).splitlines()] == lines


@pytest.mark.parametrize("glyph", ["😀", FAMILY, "🇳🇿", "e\u0301", "&", "語"])
@pytest.mark.parametrize("shift", range(4))
def test_no_cut_falls_inside_a_character(glyph, shift):
    parts = [check_text(part) for part in rendered("x" * shift + glyph * 5000)]
    assert sum(part.count(glyph) for part in parts) == 5000
    assert {part.replace(glyph, "") for part in parts} <= {"", "x" * shift}


def test_a_message_is_cut_just_past_the_limit():
    assert len(rendered("a" * MAX_UNITS)) == 1
    assert len(rendered("a" * (MAX_UNITS + 1))) == 2


def test_many_long_links_stay_under_the_limits_on_bytes_and_entities():
    parts = rendered(" ".join(f"[{n}](https://x.test/{'p' * 900}) **b**" for n in range(200)))
    assert sum(part.count("<a href") for part in parts if check_text(part)) == 200


def test_plain_text_keeps_the_address_of_a_link():
    spans = parse("[the **docs**](https://x.test/a?b&c) and <https://y.test>")
    assert plain(spans) == "the docs (https://x.test/a?b&c) and <https://y.test>"


SYNTAX = [
    *("**", "*", "_", "__", "~~", "`", "```", "\n```sh\n", "\n", "\n\n", "\n> ", "\n- ", "\n1. "),
    *("\n# ", "[", "]", "](https://x.test/a)", "![", "(", ")", "<", ">", "&", "&amp;", "&#0;"),
    *("<b>", "</pre>", "\\", '"', "\n    ", "\n---\n", "\r\n", "\0", "\u200d", FAMILY, "😀" * 300),
    "\n\nh|h\n-|-\n",
    "|",
]


@pytest.mark.parametrize("seed", range(40))
def test_any_markdown_gives_valid_messages_with_every_word_in_order(seed):
    dice = random.Random(seed)
    words = [f"w{n}w" for n in range(dice.choice([3, 60, 1500]))]
    syntax = dice.sample(SYNTAX, dice.randint(2, len(SYNTAX)))

    def noise():
        piece = "".join(dice.choices(syntax, k=dice.randint(0, 3)))
        return piece + dice.choice([" - ", "\n"])

    markdown = "".join(f"{noise()}{word} " for word in words)
    messages = messages_of(markdown)
    for message in messages:
        assert check_text(to_html(message)) == "".join(span.text for span in message)
    assert re.findall(r"w\d+w", "".join(map(plain, messages))) == words


@pytest.mark.parametrize("seed", range(20))
def test_literal_text_shows_as_it_is(seed):
    pieces = random.Random(seed).choices([*SYNTAX, "1.", " ", "word", "+"], k=30)
    text = " ".join("".join(pieces).replace("\0", "").split())
    assert plain(parse(f"Heard: {literal(text)}")) == f"Heard: {text}"
