"""What a member's agent may do, and who says so."""

from tests.people.conftest import served_house
from tests.support import eventually, needs
from tests.support.model_server import call

SCRIPT = (
    "---\nname: {}\ndescription: Runs.\nmetadata:\n  kind: script\n  run: touch ran\n  {}\n---\n"
)


def test_a_question_goes_to_the_owner_who_alone_can_answer(house, owner, ana, ben):
    (file := ana.workspace / "old.txt").write_text("x")
    record = ana.begin(call("delete_file", path="old.txt"))
    question = house.question()
    assert (question["person"], question["always"]) == ("Ana", "")
    assert "Ana" in question["reason"]
    assert "for Ana" in owner.say("/approvals")["response"]
    with ana.http.stream("GET", f"/api/turns/{record.turn['turnId']}/events") as events:
        assert any("needs the owner's approval" in line for line in events.iter_lines())
    url = f"/api/approvals/{question['id']}"
    for member in (ana, ben):
        assert member.http.post(url, json={"answer": "once"}).status_code == 403
        assert "owner" in member.say(f"/approve {question['id']}")["response"]
    assert file.exists()
    owner.post(url, answer="always")
    assert record()["toolCalls"][0]["status"] == "ok"
    assert not file.exists()
    assert owner.get("/api/rules") == ana.get("/api/rules") == []


def test_the_owner_may_refuse_in_a_terminal(house, ana, tmp_path):
    (tmp_path / "a.txt").write_text("elsewhere")
    record = ana.begin(call("read_file", path=str(tmp_path / "a.txt")))
    assert house.home.run("approvals", "answer", house.question()["id"], "no").returncode == 0
    assert record()["toolCalls"][0]["status"] == "denied"


def test_a_members_job_is_named_and_its_removal_withdraws_the_question(house, owner, ana):
    (file := ana.workspace / "old.txt").write_text("x")
    task = f"tidy {house.errands.ticket(call('delete_file', path='old.txt'))}"
    job = ana.post("/api/schedules", when="every day", task=task, kind="job")["id"]
    ana.post(f"/api/schedules/{job}/run")
    question = house.question()
    assert (question["person"], question["jobTitle"]) == ("Ana", f"Job {job}: {task}")
    ana.http.delete(f"/api/schedules/{job}")
    owner.http.post(f"/api/approvals/{question['id']}", json={"answer": "once"})
    eventually(lambda: ana.get("/api/firings")[0]["work"] == "withdrawn")
    assert owner.get("/api/approvals") == []
    assert file.exists()


def test_a_stop_takes_the_question_back(house, owner, ana):
    (ana.workspace / "old.txt").write_text("x")
    record = ana.begin(call("delete_file", path="old.txt"))
    house.question()
    ana.say("/stop", record.turn["sessionId"])
    assert record()["status"] == "aborted"
    assert owner.get("/api/approvals") == []


def test_a_member_cannot_grant(ana):
    chat = {"model": "lodger", "messages": [{"role": "user", "content": "Hi"}]}
    answers = [
        ana.http.post("/api/chat", json={"message": "Hi", "approvals": "grant"}),
        ana.http.post("/api/turns", json={"message": "/undo", "approvals": "grant"}),
        ana.http.post("/v1/chat/completions", json=chat, headers={"Lodger-Approvals": "grant"}),
        ana.http.post("/api/rules", json={"kind": "exec", "target": "echo hi"}),
        ana.http.post("/api/watches", json={"source": "exec:echo hi", "task": "Tell me"}),
    ]
    assert [answer.status_code for answer in answers] == [403] * 5


def test_commands_run_in_the_sandbox_or_not_at_all(owner, ana):
    needs("bwrap")
    assert ana.use("exec", command="echo hi > made.txt; cat made.txt")["result"] == "hi"
    for name, need in (("open", "sandbox: false"), ("online", "network: true")):
        (folder := ana.home / "skills" / name).mkdir(parents=True)
        (folder / "SKILL.md").write_text(SCRIPT.format(name, need))
    for step in (
        call("exec", command="touch ran", outside=True),
        call("dispatch_skill", name="open", args=""),
        call("dispatch_skill", name="online", args=""),
        call("schedule", source="exec:touch ran", task="Tell me"),
    ):
        assert "the sandbox" in ana.begin(step)()["toolCalls"][0]["result"]
    assert not (ana.workspace / "ran").exists()


def test_a_link_leads_a_member_nowhere(owner, ana):
    (owner.workspace / "diary.txt").write_text("private")
    (ana.workspace / "peek").symlink_to(owner.workspace)
    assert "private to someone else" in ana.use("read_file", path="peek/diary.txt")["result"]
    watch = {"source": "peek/diary.txt", "task": "Tell me"}
    assert ana.http.post("/api/watches", json=watch).status_code == 400


def test_the_owners_blanket_yes_is_not_a_members_and_a_question_outlives_a_kill(tmp_path):
    with served_house(tmp_path, lambda home: home.set(approvals="yes", sandbox="false")) as house:
        ana = house.add("Ana")
        assert house.owner.use("exec", command="echo hi")["result"] == "hi"
        assert "this machine has none" in ana.use("exec", command="echo hi")["result"]
        (ana.workspace / "old.txt").write_text("x")
        record = ana.begin(call("delete_file", path="old.txt"))
        question = house.question()
        house.server.kill()
        house.server.start()
        house.owner.post(f"/api/approvals/{question['id']}", answer="once")
        assert record()["toolCalls"][0]["status"] == "ok"
