import pytest

from lodger.core.errors import ConflictError, NotFoundError
from tests.support.home import Clock, say, submit, until
from tests.support.model_server import call


@pytest.fixture
def target(tmp_path, model):
    """A file outside the workspace, which the model writes in every turn."""
    path = tmp_path / "outside.txt"
    model.play(
        lambda r: "Fine." if r.after_tool else call("write_file", path=str(path), content="x")
    )
    return path


async def asked(app, **options):
    turn = submit(app, "Write it.", approvals="ask", **options)
    [approval] = await until(app.service.approvals.pending)
    return turn, approval


@pytest.mark.parametrize(("answer", "status"), [("once", "ok"), ("no", "denied")])
async def test_an_answer_counts_once(home, target, answer, status):
    async with home.running() as app:
        turn, approval = await asked(app)
        assert str(target) in approval.summary
        assert not target.exists()
        app.service.approvals.answer(approval.id, answer)
        assert (await app.service.result(turn)).tool_calls[0].status == status
        assert target.exists() == (status == "ok")
        with pytest.raises(ConflictError):
            app.service.approvals.answer(approval.id, "once")
        assert (await asked(app))[1].id != approval.id


async def test_always_leaves_a_rule_that_can_be_listed_and_revoked(home, target):
    async with home.running() as app:
        turn, approval = await asked(app)
        assert home.run("approvals", "answer", approval.id, "always").returncode == 0
        await app.service.result(turn)
        assert (await say(app, "Again.")).tool_calls[0].status == "ok"
        assert (await say(app, "As an older job.", rules=())).tool_calls[0].status == "denied"
        [rule] = home.lines("rules", "list")
        assert home.run("rules", "revoke", str(rule["id"])).returncode == 0
        assert (await say(app, "Once more.")).tool_calls[0].status == "denied"


async def test_an_approval_expires(home, target):
    clock = Clock()
    async with home.running(clock) as app:
        turn, approval = await asked(app)
        clock.now += 3601
        assert "did not answer" in (await app.service.result(turn)).tool_calls[0].result
        with pytest.raises(ConflictError, match="expired"):
            app.service.approvals.answer(approval.id, "once")
        with pytest.raises(NotFoundError):
            app.service.approvals.answer("nonsense", "once")
    assert not target.exists()


async def test_an_approval_survives_a_restart_and_is_not_sent_twice(home, target):
    async with home.running() as app:
        turn, approval = await asked(app, route="phone:1")
    async with home.running() as app:
        assert app.service.approvals.pending() == [approval]
        app.service.approvals.answer(approval.id, "once")
        await app.service.result(turn)
        assert app.store.parcels.count() == 2  # the question and the reply
    assert target.exists()


async def test_an_approval_does_not_cover_a_path_that_now_leads_elsewhere(home, model, tmp_path):
    link = home.workspace / "link"
    link.symlink_to(tmp_path / "first.txt")
    model.play([call("write_file", path="link", content="x"), "Fine."])
    async with home.running() as app:
        _, approval = await asked(app)
    home.run("approvals", "answer", approval.id, "once")
    link.unlink()
    link.symlink_to(tmp_path / "second.txt")
    async with home.running() as app:
        [again] = await until(app.service.approvals.pending)
    assert "second.txt" in again.summary
    assert not (tmp_path / "second.txt").exists()


async def test_stopping_a_turn_withdraws_its_question(home, target):
    async with home.running() as app:
        turn, _ = await asked(app)
        app.service.stop("test")
        assert (await app.service.result(turn)).status == "aborted"
        assert app.service.approvals.pending() == []


async def test_one_setting_makes_the_agent_automatic(home, target):
    home.set(approvals="auto")
    await home.ask("Write it.")
    assert target.read_text() == "x"


async def test_a_question_asked_while_the_clock_was_ahead_does_not_wait_a_year(home, target):
    clock = Clock()
    async with home.running(clock) as app:
        turn, _ = await asked(app)
        clock.now -= 365 * 86_400
        assert "did not answer" in (await app.service.result(turn)).tool_calls[0].result
