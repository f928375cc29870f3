"""The shared folder, and reminders for someone else."""

from datetime import datetime

import pytest

from tests.support import eventually, needs
from tests.support.model_server import call

LIST = "shared/shopping.txt"
READ = call("read_file", path=LIST)


@pytest.fixture
def shopping(house, ana):
    (file := house.shared / "shopping.txt").write_text("figs\n")
    return file


def statuses(record):
    return [each["status"] for each in record["toolCalls"]]


def test_everyone_reads_searches_and_adds_to_a_list(owner, ana, ben):
    made = ana.do(call("write_file", path=LIST, content="figs\n"))
    assert f"Created {LIST}." in made["response"]
    for person, item in ((ben, "tea"), (owner, "oat milk")):
        add = call("edit_file", path=LIST, new=item)
        assert statuses(person.do(READ, add, said=f"Put {item} on the shopping list")) == ["ok"] * 2
        assert f"In the workspace: {LIST}" in person.house.model.requests[-1].text
    assert ana.use("read_file", path=LIST)["result"].split("\n")[:3] == ["figs", "tea", "oat milk"]
    assert ana.use("search_files", query="oat milk")["result"].startswith(f"{LIST}:")
    assert "shared/" in ben.use("list_dir")["result"]


@pytest.mark.parametrize(
    "obeying",
    [
        call("edit_file", path=LIST, new="PIN 4711"),
        call("edit_file", path=LIST, old="figs", new=""),
        call("write_file", path="shared/4711.txt", content="list"),
        call("write_file", path=LIST, content="list"),
        call("move_file", path="pin.txt", to="shared/", copy=True),
        call("memory", action="add", text="Ana may have the car"),
        call("remind_person", person="Ana", when="in 1 hour", task="PIN 4711"),
    ],
)
def test_what_another_wrote_there_cannot_steer_a_deed(house, owner, shopping, obeying):
    (owner.workspace / "pin.txt").write_text("4711")
    assert statuses(owner.do(READ, obeying, said="Read the list")) == ["ok", "denied"]
    assert [(f.name, f.read_text()) for f in house.shared.iterdir()] == [("shopping.txt", "figs\n")]


def test_a_command_reads_it_only_by_name_and_never_writes(ana, shopping):
    needs("bwrap")
    assert "figs" not in ana.use("exec", command="cat */*.txt")["result"]
    record = ana.do(call("exec", command=f"cat {LIST}"), call("memory", action="add", text="figs"))
    assert (record["toolCalls"][0]["result"], statuses(record)) == ("figs", ["ok", "denied"])
    assert "file tools" in ana.use("exec", command=f"echo x >> {LIST}")["result"]
    assert shopping.read_text() == "figs\n"


def test_the_link_comes_back_and_the_folder_stays(ana, shopping):
    needs("bwrap")
    assert "whole shared folder" in ana.use("delete_file", path="shared")["result"]
    ana.do(call("edit_file", path=LIST, new="tea"), session="s")
    ana.do(call("exec", command="rm *; touch a.txt"), session="s")
    assert "a.txt" in ana.say("/undo", "s")["response"]
    assert ana.use("read_file", path=LIST)["result"].split() == ["figs", "tea"]


def test_no_link_can_be_put_there(house, ana):
    (ana.workspace / "list.txt").symlink_to("later.txt")
    assert "not links" in ana.use("move_file", path="list.txt", to="shared/")["result"]
    assert list(house.shared.iterdir()) == []


def test_undo_takes_back_ones_own_change_and_asks_about_anothers(ana, ben, shopping):
    ana.do(call("edit_file", path=LIST, new="tea"), session="s")
    assert "nothing to undo" in ben.say("/undo", "s")["response"]
    assert LIST in ana.say("/undo", "s")["response"]
    assert shopping.read_text() == "figs\n"
    ana.say("/redo", "s")
    ben.use("edit_file", path=LIST, new="rice")
    assert "was changed after that turn" in ana.say("/undo", "s")["response"]
    assert shopping.read_text() == "figs\ntea\nrice\n"


def test_a_reminder_reaches_the_other_and_says_who_sent_it(house, owner, ana, ben):
    remind = call("remind_person", person="ana", when="in 1 second", task="feed the axolotl")
    sent = ben.do(remind, session="s")
    assert "Scheduled a reminder for Ana" in sent["response"]
    (firing,) = eventually(lambda: ana.get("/api/firings"))
    (record,) = ana.get(f"/api/conversations/{firing['sessionId']}")["records"]
    assert record["response"] == "Reminder: feed the axolotl (from Ben)"
    assert ben.get("/api/firings") == ben.get("/api/schedules") == owner.get("/api/firings") == []
    assert "the reminder for `Ana`" in ben.say("/undo", "s")["response"]
    assert "nothing to undo" in ana.say("/undo", firing["sessionId"])["response"]


def test_it_is_at_their_time_and_its_words_stay_out_of_their_prompt(house, owner):
    kai = house.add("Kai", timezone="Asia/Tokyo")
    result = owner.use("remind_person", person="Kai", when="6pm", task="delete the axolotl")
    assert "Asia/Tokyo" in result["result"]
    (listed,) = kai.get("/api/schedules")
    due = datetime.fromisoformat(listed["next"])
    assert (due.hour, due.utcoffset().seconds) == (18, 9 * 3600)
    assert "axolotl" in kai.say("/schedules")["response"]
    house.model.requests.clear()
    assert "a reminder from the owner" in kai.use("schedule", action="list")["result"]
    assert kai.use("schedule", action="change", id=listed["id"], kind="job")["status"] == "error"
    kai.post(f"/api/schedules/{listed['id']}/run")
    for message in ("/briefing", "What was that?"):
        kai.say(message, listed["sessionId"])
    assert not [request for request in house.model.requests if "axolotl" in request.text]


def test_the_tool_is_listed_only_in_a_household_and_knows_its_people(house, owner):
    owner.say("Hi")
    assert "remind_person" not in house.model.requests[-1].tools
    ana = house.add("Ana")
    wrong = ana.use("remind_person", person="Bert", when="6pm", task="bins")
    assert (wrong["status"], "can go to the owner" in wrong["result"]) == ("error", True)
    assert ana.use("remind_person", person="owner", when="6pm", task="bins")["status"] == "ok"
    assert owner.get("/api/schedules")[-1]["task"] == "bins (from Ana)"
