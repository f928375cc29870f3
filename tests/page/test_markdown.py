"""The page's Markdown loses no visible character, and passes no control code on."""

import re

import pytest

from tests.rendering.replies import SLOW, Reply, samples
from tests.support.browser import PHONE, chromium

DRAW = """async (texts) => {
  const { markdown } = await import("./static/js/markdown.js");
  return texts.map((text) => {
    const root = document.body.appendChild(markdown(text));
    const addresses = [...root.querySelectorAll("a")].map((link) => link.title);
    const drawn = { text: root.innerText + addresses.join(""), html: root.innerHTML };
    root.remove();
    return drawn;
  });
}"""


@pytest.fixture(scope="module")
def draw(shared):
    with chromium() as browser:
        page = browser.new_context(**PHONE).new_page()
        page.goto(shared[0].url)
        yield lambda texts: page.evaluate(DRAW, texts)


def test_any_reply(draw):
    cases = list(samples(150))
    drawn = draw([reply.markdown for reply, _ in cases])
    for (reply, in_order), each in zip(cases, drawn, strict=True):
        reply.check(each["text"], in_order)


def test_markdown_made_to_be_slow_shows_whole(draw):
    for text, drawn in zip(SLOW.values(), draw(list(SLOW.values())), strict=True):
        Reply(text, re.findall(r"[ab]|\[{99}|\*{99}", text)).check(drawn["text"], in_order=False)


def test_it_still_formats(draw):
    markdown = "**a** [*b*](https://b.test/(1)) (https://c.test/%41). `d`\n\nx|y\n-|-\n1|2"
    html = draw([markdown])[0]["html"]
    assert re.findall(r'href="(.*?)"', html) == ["https://b.test/(1)", "https://c.test/%41"]
    for element in ("<strong>a</strong>", "<em>b</em></a>", "<code>d</code>", "<td>2</td>"):
        assert element in html
