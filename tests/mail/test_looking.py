"""Unread, search and read, on a real Dovecot."""

import re

import pytest

from tests.mail.asking import calling, result_of
from tests.support.mail_servers import message
from tests.tools.test_documents import REFUSED, pdf


@pytest.fixture
def look(home, model):
    async def text(**args):
        return (await result_of(home, model, **args)).result

    return text


def id_in(text):
    return re.search(r"m\d+-\w+", text)[0]


@pytest.mark.parametrize(
    ("unset", "actions"),
    [
        ((), ["unread", "search", "read", "draft", "reply", "send"]),
        (("smtp_url",), ["unread", "search", "read", "draft"]),
        (("imap_url",), ["send"]),
        (("imap_url", "smtp_url"), None),
    ],
)
async def test_only_what_is_set_up_is_offered(home, model, unset, actions):
    home.set(**dict.fromkeys(unset, ""))
    await home.ask("hello")
    tools = {each["function"]["name"]: each["function"] for each in model.requests[0].body["tools"]}
    mail = tools.get("mail")
    assert (mail and mail["parameters"]["properties"]["action"]["enum"]) == actions


def test_a_turn_without_mail_loads_no_mail_library(home):
    home.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = home.run("ask", "hello").stderr
    assert "lodger.tools.mail.tool" in imported
    assert not re.search("imap_tools|imaplib|aiosmtplib", imported)


async def test_unread_is_listed_and_stays_unread(home, model, inbox, look):
    for number in range(7):
        inbox.deliver(f"Text {number}.", subject=f"Note {number}")
    listed = await look(action="list")
    assert listed.startswith(
        "7 unread mails. The newest 5:\n- Dana Reyes <dana@example.org>: Note 6"
    )
    assert "Text 6." in await look(action="read", id=id_in(listed))
    assert "Text 2." in await look(action="unread", query='"Note 2"')
    assert len(inbox.messages(criteria="UNSEEN")) == 7


@pytest.mark.parametrize(
    "args",
    [
        {"action": "search", "query": "Dana boiler"},
        {"action": "search", "query": "what did Dana write about the boiler?"},
        {"action": "read", "query": "Dana's boilers"},
        {"action": "read", "id": "from:dana boiler"},
        {"action": "find", "from": "Dana Reyes", "subject": "boiler", "limit": 3},
        {"q": "boiler Dana"},
    ],
)
async def test_one_call_answers_a_question(home, model, inbox, args):
    inbox.deliver("It is Monday.", subject="Boiler")
    inbox.deliver("The man comes on Thursday at 9.", subject="Boiler again")
    inbox.deliver("Lunch?", subject="Lunch")
    inbox.deliver("Sale on every boiler.", sender="shop@example.net")
    calling(model, args)
    record = await home.ask("what did Dana write about the boiler?")
    assert "comes on Thursday at 9." in record.tool_calls[0].result
    assert (record.trusted, record.response) == (False, "That is all.")


async def test_a_search_says_what_it_did_not_find(inbox, look):
    assert await look(action="search") == "The inbox is empty."
    inbox.deliver("Lunch?")
    assert await look(query="boiler") == "No mail in the inbox has these words: boiler"
    assert (await look(query="Dana boiler")).startswith(
        "No mail has all the words. The nearest lacks: boiler."
    )


async def test_a_name_finds_mail_from_that_person_first(inbox, look):
    inbox.deliver("My own words.")
    for _ in range(7):
        inbox.deliver("Ask Dana.", sender="bo@example.org")
    found = await look(query="dana")
    assert ("My own words." in found, "there are older ones" in found) == (True, True)


async def test_old_mail_is_found(inbox, look):
    inbox.deliver("The safe's code is 4711.")
    for number in range(300):
        (inbox.maildir / "new" / str(number)).write_bytes(b"Subject: Filler\n\nNothing.\n")
    assert "4711" in await look(query="safe code")


@pytest.mark.parametrize("words", ["größe ÜBER", "счёт 会议", 'a"b c\\d', "{5} NOT (x)"])
async def test_any_words_stay_text(inbox, look, words):
    inbox.deliver('Größe über Счёт 开会议程 a"b c\\d {5} NOT (x)')
    inbox.deliver("Another.")
    found = await look(query=words)
    assert (found.startswith("Mail m1-"), "Also found" in found) == (True, False)


async def test_a_line_break_starts_no_command(inbox, look):
    inbox.deliver()
    await look(query='"x\r\nZ1 CREATE Made\r\n" y"\r\nZ2 CREATE Made\r\n\0')
    with inbox.client() as client:
        assert "Made" not in str(client.list())
    assert (await look(query="qq\r\nzz")).startswith("No mail in the inbox")


async def test_an_id_never_comes_to_mean_another_mail(inbox, look):
    inbox.deliver("The first.")
    old = id_in(await look(action="unread"))
    inbox.renumber()
    inbox.deliver("The second.")
    assert id_in(await look(action="unread")).startswith("m1-")
    assert "has no mail" in await look(action="read", id=old)
    assert "whole id" in await look(action="read", id=1)


async def test_attachments_are_read_and_a_bad_one_is_named(inbox, look):
    mail = message("See both.", subject="Invoice")
    mail.add_attachment(pdf("x")[:200], "application", "pdf", filename="cut.pdf")
    mail.add_attachment(pdf("Total 412 EUR"), "application", "octet-stream", filename="März.pdf")
    inbox.deliver(mail)
    found = await look(query="invoice")
    assert "[Attachment: cut.pdf]\nIt is broken" in found
    assert found.endswith("[Attachment: März.pdf]\nTotal 412 EUR")


async def test_an_attachment_that_ends_the_reader_leaves_the_text(inbox, look):
    mail = message("Figures inside.")
    mail.add_attachment(REFUSED["sparse.xlsx"][0](), "application", "zip", filename="a.xlsx")
    inbox.deliver(mail)
    found = await look(action="read")
    assert ("Figures inside." in found, "too large" in found) == (True, True)


async def test_a_long_mail_is_glimpsed_and_then_read(inbox, look):
    inbox.deliver("Some words.\n" * 400 + "The end.")
    found = await look(action="search")
    assert found.endswith("[The mail goes on. Read it by its id for the rest.]")
    assert (await look(action="read", id=id_in(found))).endswith("The end.")


async def test_a_huge_mail_is_not_downloaded(inbox, look):
    mail = message("The film is attached.")
    mail.add_attachment(b"film", "video", "mp4", filename="film.mp4")
    inbox.deliver("Older.")
    huge = bytes(mail).replace(b"ZmlsbQ==\n", (b"A" * 76 + b"\n") * 470_000)
    (inbox.maildir / "new" / "huge").write_bytes(huge)
    found = await look(action="read", query="film")
    assert "Attachments: film.mp4\n\nThe film is attached." in found
    assert "Only the start of this mail of 36 MB was read" in found
