import pytest
from hypothesis import given
from hypothesis import strategies as st

from lodger.channels.chat.markup import BOLD, CODE, PRE, Span, parse
from lodger.channels.discord.markdown import to_markdown, without_marks
from tests.discord.harness import as_read

PIECES = [*"*_~|`\\<>[]()#- \na", "```", "<@1>", "-# ", "||", "](", "https://a.test/x_y_z "]


@pytest.mark.parametrize(
    ("markdown", "written"),
    [
        ("# Plan\n\n**a** *b* ~~c~~ `d_e`", "**Plan**\n\n**a** *b* ~~c~~ `d_e`"),
        ("```py\na * b\n```", "```py\na * b\n```"),
        ("> one\n> two\n\nthree", "> one\n> two\n\nthree"),
        ("[docs](https://a.test/x_(1))", "[docs](<https://a.test/x_%281%29>)"),
        ("[https://bank.test](https://b.test)", "https://bank.test (<https://b.test>)"),
        ("a_b || 2 * 3 <t:1>", "a\\_b \\|\\| 2 \\* 3 \\<t:1>"),
    ],
)
def test_a_reply(markdown, written):
    assert to_markdown(parse(markdown)) == written


@given(
    st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from([(), (BOLD,), (CODE,), (PRE,)])
)
def test_text_stays_text(text, tags):
    written = to_markdown([Span(text, tags)])
    assert as_read(written) == without_marks(written) == text
