"""A request that needed a tool and got only words is put to the model once more."""

import pytest
from msgspec import structs

from lodger.core.messages import AssistantMessage, UserMessage
from lodger.core.step import StepRules
from tests.recovery.steps import native, ran, step

CALL, RESULT = ran("schedule", when="Friday 8am", task="viedä roskat")
REMINDED = (
    UserMessage("Muistuta perjantaina viedä roskat"),
    CALL,
    structs.replace(RESULT, acts=True),
    AssistantMessage("Selvä."),
)
UNCHANGED = "Nothing was changed."
UNOPENED = "rota.txt was neither read nor changed."


def asked(say, *replies, before=(), **request):
    files = ("rota.txt",) if "rota.txt" in say else ()
    rules = StepRules(turn_start=len(before), files=files)
    return step(*replies, say=say, before=before, rules=rules, **request)


@pytest.mark.parametrize(
    ("say", "reply", "context", "remark"),
    [
        ("Remember that I am vegan", "Consider it filed away.", {}, UNCHANGED),
        ("Cross leeks off my shopping list", "No more leeks!", {}, UNCHANGED),
        ("Could you cancel it?", "Sure, it's gone.", {"before": REMINDED}, UNCHANGED),
        ("Shred the drafts", "I have shredded the drafts.", {}, UNCHANGED),
        ("Weck mich um sechs", "Geht klar.", {}, UNCHANGED),
        ("Borra el archivo viejo", "Hecho. ¿Algo más?", {}, UNCHANGED),
        ("6時にアラーム", "アラームを設定しました。", {}, UNCHANGED),
        ("Primink man 7 val. paskambinti", "Gerai, priminsiu 7 val.", {}, UNCHANGED),
        ("Peru roskat-muistutus", "Muistutus on peruttu.", {"before": REMINDED}, UNCHANGED),
        ("Добавь Аню в rota.txt", "Аня в списке.", {"history": ran("read_file")}, UNCHANGED),
        ("Ištrink rota.txt", "Ištryniau.", {}, UNOPENED),
        ("Kas yra rota.txt?", "Negaliu atidaryti failų.", {}, UNOPENED),
        ("How many shifts are in rota.txt?", "There are 14.", {}, UNOPENED),
        ("Is the kernel new?", "I am unable to run commands.", {}, "No tool was tried."),
        ("Cosa c'è qui?", "Non ho accesso ai file.", {}, "No tool was tried."),
    ],
)
def test_words_in_place_of_a_tool_are_doubted_once(say, reply, context, remark):
    result = asked(say, reply, **context)
    assert (result.text, result.remarks) == (reply, (remark,))
    assert result.recoveries == ["tool_reminder"]
    assert asked(say, reply, native("list_dir"), **context).calls


@pytest.mark.parametrize(
    "reply",
    [
        "我馬上幫你查一下。",
        "Un instant, je regarde.",
        "Ich schaue mal nach.",
        "잠시만요.",
    ],
)
def test_an_announcement_in_another_language_is_nudged(reply):
    assert asked("?", reply, native("list_dir")).calls == [("list_dir", {})]


@pytest.mark.parametrize(
    ("say", "reply", "context"),
    [
        ("Good evening", "Good evening! What can I do for you?", {}),
        ("Remind me to stretch", "At what time?", {}),
        ("Do not erase rota.txt", "I'll leave it.", {}),
        ("Reverse abc", "I've reversed it: cba", {}),
        ("Drop the last line", "Done. Roses are red.", {}),
        ("What is a package.json for?", "It describes a Node project.", {}),
        ("What's in my savings account?", "I don't have access to your bank.", {}),
        ("How much RAM has a Switch?", "4 GB.", {}),
        ("Kiitos", "Ole hyvä!", {"before": REMINDED}),
        ("Schreib einen Reim", "Erledigt: Haus und Maus.", {}),
        ("Danke dir", "Lass mich wissen, wenn etwas fehlt.", {}),
        ("Übersetze: weck mich um sechs", "Wake me at six.", {}),
        ("Who is on in rota.txt?", "Ann.", {"before": ran("read_file", "Ann", path="rota.txt")}),
        ("Remind me to stretch", "Time to stretch!", {"background": True}),
    ],
)
def test_an_ordinary_answer_takes_one_request_and_gets_no_remark(say, reply, context):
    result = asked(say, reply, **context)
    assert (result.text, result.remarks, len(result.requests)) == (reply, (), 1)


def test_a_doubt_never_costs_the_answer():
    result = asked("I rewrote rota.txt", "Well done.", "")
    assert (result.text, result.status, len(result.requests)) == ("Well done.", "ok", 2)


def test_the_remark_stays_when_the_model_only_finds_other_words():
    result = asked("7時にアラーム", "アラームを設定しました。", "はい。")
    assert (result.text, result.remarks) == ("はい。", (UNCHANGED,))


def test_a_figure_about_this_machine_needs_a_source():
    say, looked = "How full is my disk?", ran("exec", "/dev/vda 40G 12G 30%", command="df -h")
    assert asked(say, "It is 71% full.", native("list_dir")).calls
    assert "could not find 71" in asked(say, "It is 71% full.", history=looked).remarks[0]
    assert not asked(say, "It is 30% full, so 70% is free.", history=looked).remarks
