"""Each channel says what an answer would grant, and takes the wider one."""

import os
import pty
import select

import pytest
from playwright.sync_api import expect

from lodger.core.errors import UsageError
from lodger.core.turn import Submission
from lodger.service.commands import dispatch
from tests.grants.steps import making
from tests.support.browser import DESKTOP, chromium
from tests.support.home import submit, until
from tests.support.server import Served
from tests.telegram.conftest import bot, unstarted  # noqa: F401


@pytest.fixture
def offered(model, papers):
    model.play(making("read_file", path=f"{papers}/boiler.txt"))
    return f"all that is in the folder {papers}"


def granted(home):
    return [(rule["kind"], rule["target"]) for rule in home.lines("rules", "list")]


async def test_slash_commands(home, papers, offered):
    async with home.running() as app:
        turn = submit(app, "Go on.", approvals="ask")
        await until(app.service.approvals.pending)
        assert offered in home.run("approvals", "list").stdout
        assert offered in (await dispatch(app.service, Submission("test", "/approvals"))).response
        assert (
            offered in (await dispatch(app.service, Submission("test", "/always wider"))).response
        )
        await app.service.result(turn)
    assert granted(home) == [("read-folder", str(papers))]


async def test_wider_is_no_answer_where_it_is_not_offered(home, model, papers):
    model.play(making("write_file", path=f"{papers}/new.txt", content="x"))
    async with home.running() as app:
        submit(app, "Go on.", approvals="ask")
        [asked] = await until(app.service.approvals.pending)
        with pytest.raises(UsageError, match="nothing wider"):
            app.service.approvals.answer(asked.id, "wider")
        assert app.service.approvals.pending() == [asked]


def test_the_terminal(home, papers, offered):
    ours, theirs = pty.openpty()
    ask = home.start("ask", "Go on.", stdin=theirs, stderr=theirs, start_new_session=True)
    screen = b""
    while b"[a] always, [w] wider, [N] no:" not in screen:
        assert select.select([ours], [], [], 60)[0], screen
        screen += os.read(ours, 65536)
    os.write(ours, b"w\n")
    assert ask.wait() == 0
    os.close(ours)
    os.close(theirs)
    assert offered in screen.decode()
    assert granted(home) == [("read-folder", str(papers))]


def test_telegram(home, bot, unstarted, papers, offered):  # noqa: F811
    unstarted.start()
    bot.write("Go on.")
    question = bot.wait("sendMessage")[0]
    assert f"Always: The agent may read {papers}/boiler.txt." in question.text
    assert offered in question.text
    bot.press(question, "Wider")
    bot.texts(2)
    assert granted(home) == [("read-folder", str(papers))]


def test_the_api(home, papers):
    with Served(home) as server:
        rule = server.post("/api/rules", kind="read", target=str(papers))
        assert server.post("/api/rules", kind="read", target=f"{papers}/") == rule
        server.post("/api/rules", kind="exec", target="svc  status", untrusted=True)
        for kind, target in [("read", "papers"), ("read", "/a\0"), ("exec", "a;b"), ("write", "/")]:
            refused = server.http.post("/api/rules", json={"kind": kind, "target": target})
            assert refused.status_code == 400
        assert server.http.delete(f"/api/rules/{rule['id']}").status_code == 204
    assert granted(home) == [("exec-prefix+untrusted", "svc status")]


def test_the_web_page(home, papers, offered):
    with Served(home) as server, chromium() as browser:
        page = browser.new_context(**DESKTOP).new_page()
        page.goto(server.post("/api/sign-in-links")["url"])
        page.get_by_role("textbox", name="Message").fill("Go on.")
        page.keyboard.press("Enter")
        expect(page.get_by_role("region", name="Approval")).to_contain_text(offered, timeout=60_000)
        page.get_by_role("button", name="Allow wider").click()
        page.get_by_role("link", name="Approvals").click()
        page.get_by_role("button", name="Grant a command").click()
        page.get_by_label("First words").fill("svc status")
        page.get_by_role("button", name="Grant", exact=True).click()
        expect(page.get_by_role("button", name="Revoke")).to_have_count(2, timeout=60_000)
    assert granted(home) == [("read-folder", str(papers)), ("exec-prefix", "svc status")]
