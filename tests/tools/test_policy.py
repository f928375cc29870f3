from pathlib import Path
from typing import get_args

import pytest

from lodger.agent.policy import Situation, decide
from lodger.core.messages import CallOrigin
from lodger.core.tools import Action, Effect, EffectKind

HOME = "/u/.lodger"
WORK = f"{HOME}/workspace"


def judge(kind, target="x", workspace=WORK, **situation):
    return decide([Effect(kind, target)], Situation(Path(workspace), Path(HOME), **situation))


@pytest.mark.parametrize(
    ("kind", "target", "plain", "tainted", "automatic"),
    [
        ("read", f"{WORK}/a", "allow", "allow", "allow"),
        ("write", f"{WORK}/a", "allow", "ask", "allow"),
        ("read", "/srv/a", "ask", "ask", "allow"),
        ("write", "/srv/a", "ask", "ask", "allow"),
        ("read", f"{HOME}-old/a", "ask", "ask", "allow"),
        ("read", f"{HOME}/skills/a/notes.md", "allow", "allow", "allow"),
        ("write", f"{HOME}/skills/a/SKILL.md", "ask", "ask", "allow"),
        ("sandboxed", "ls", "allow", "ask", "allow"),
        ("exec", "ls", "ask", "ask", "allow"),
        ("fetch", "a.example", "allow", "ask", "allow"),
        ("memory", "", "allow", "ask", "allow"),
        ("schedule", "", "allow", "ask", "allow"),
        ("skill", "a", "ask", "ask", "allow"),
        ("external", "a", "ask", "ask", "allow"),
        ("delegate", "", "allow", "allow", "allow"),
    ],
)
def test_the_table(kind, target, plain, tainted, automatic):
    assert judge(kind, target).action == plain
    assert judge(kind, target, tainted=True).action == tainted
    assert judge(kind, target, automatic=True).action == automatic
    assert judge(kind, target, tainted=True, never_ask=True).action == "allow"


@pytest.mark.parametrize("kind", ["read", "write"])
@pytest.mark.parametrize("workspace", [WORK, "/u", "/", HOME])
@pytest.mark.parametrize(
    "target",
    [
        HOME,
        f"{HOME}/.env",
        f"{HOME}/tools/a.py",
        f"{HOME}/workspace2/a",
        f"{WORK}/../.env",
        "/u/.LODGER/config.toml",
        "/proc/12/environ",
        "/data/l.db",
    ],
)
def test_nothing_opens_lodgers_own_files(kind, workspace, target):
    lax = {"automatic": True, "never_ask": True, "rules": frozenset({(kind, target)})}
    assert judge(kind, target, workspace, closed=(Path("/data/l.db"),), **lax).action == "deny"


@pytest.mark.parametrize(
    "kind", sorted(set(get_args(EffectKind)) - {"none", "read", "prelude", "delegate"})
)
def test_taint_outranks_the_automatic_setting(kind):
    assert judge(kind, f"{WORK}/a", automatic=True, tainted=True).action == "ask"


def test_a_rule_covers_one_exact_target_and_not_a_tainted_conversation():
    rules = frozenset(judge("exec", "make").rules)
    assert judge("exec", "make", rules=rules).action == "allow"
    assert judge("exec", "make; true", rules=rules).action == "ask"
    assert judge("exec", "make", rules=rules, tainted=True).action == "ask"


def test_a_rule_granted_while_tainted_holds_in_both():
    rules = frozenset(judge("exec", "make", tainted=True).rules)
    assert judge("exec", "make", rules=rules, tainted=True).action == "allow"
    assert judge("exec", "make", rules=rules).action == "allow"


def test_a_rule_for_the_sandbox_does_not_reach_outside_it():
    rules = frozenset(judge("sandboxed", "make", tainted=True).rules)
    assert judge("exec", "make", rules=rules, tainted=True).action == "ask"


@pytest.mark.parametrize("kind", ["memory", "schedule", "skill"])
def test_no_rule_covers_unseen_content(kind):
    assert judge(kind, tainted=True).rules == ()


@pytest.mark.parametrize(
    ("host", "typed", "action"),
    [
        ("a.example", "see https://A.example/page", "allow"),
        ("www.a.example", "look at a.example.", "allow"),
        ("127.0.0.1", "open http://127.0.0.1:8000/", "allow"),
        ("::1", "open http://[::1]:8000/", "allow"),
        ("xn--bcher-kva.example", "see bücher.example", "allow"),
        ("a.example", "请看a.example吧", "allow"),
        ("cher.example", "see bücher.example", "ask"),
        ("sub.a.example", "a.example", "ask"),
        ("a.example", "sub.a.example and banana.example", "ask"),
        ("a.example", "a.example.org", "ask"),
        ("127.0.0.1", "127.0.0.10", "ask"),
        ("a.example", "mail bob@a.example", "ask"),
        ("a.example", "https://b.example/a.example?to=a.example", "ask"),
        ("", "anything at all.", "ask"),
    ],
)
def test_a_tainted_fetch_needs_a_host_that_the_owner_named(host, typed, action):
    assert judge("fetch", host, tainted=True, named_text=typed).action == action


def test_the_strictest_effect_decides():
    situation = Situation(Path(WORK), Path(HOME))
    free, asked, closed = Effect("read", WORK), Effect("exec", "ls"), Effect("read", HOME)
    assert decide([free], situation).action == "allow"
    assert decide([free, asked], situation).rules == (("exec", "ls"),)
    assert decide([asked, closed], situation).action == "deny"


@pytest.mark.parametrize("automatic", [False, True])
def test_a_call_that_declares_nothing_asks_and_is_no_read(automatic):
    verdict = decide([], Situation(Path(WORK), Path(HOME), automatic=automatic))
    assert (verdict.action, verdict.rules) == ("ask", ())
    assert not Action("mystery", (), None).read_only
    assert judge("none", tainted=True).action == "allow"


@pytest.mark.parametrize("origin", get_args(CallOrigin))
def test_no_rule_covers_a_quoted_call_that_a_model_made(origin):
    rules = frozenset({("exec", "ls"), ("exec+untrusted", "ls")})
    verdict = judge("exec", "ls", rules=rules, quoted=True, origin=origin)
    assert verdict.action == ("allow" if origin in ("typed", "glance") else "ask")
    assert verdict.rules == ()
