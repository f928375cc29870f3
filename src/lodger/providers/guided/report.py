"""The parts of a reply that code writes better than a tiny model, which drops and invents facts."""

import re

from lodger.providers.guided import clauses
from lodger.providers.guided.editing import facts, likeliest_line
from lodger.providers.guided.plan import Plan, Step
from lodger.providers.guided.scene import Done, Turn
from lodger.providers.guided.transcript import CUE
from lodger.providers.guided.words import word_set

LONGEST_SHOWN = 3000  # characters of a result that are shown as they are
LONGEST_EVIDENCE = 600
_CONFIRMING = word_set(
    "write_file edit_file schedule send_file spawn_subagent save_memory update_memory forget_memory"
)
_READING = word_set("read_file web_fetch")
_REFUSES = re.compile(
    r"(?i)\b(?:(?:don['’]t|do not) have (?:\w+ ){0,2}(?:access|ability)|not equipped"
    r"|(?:can['’]?t|cannot|unable to|not able to) (?:access|open|read|fetch|browse|run))"
)
_FOR_THE_MODEL = re.compile(
    r"\s*(?:list_dir shows|Use the \w+ tool|Try again\.|\[This ran in).*", re.S
)


def told(plan: Plan) -> tuple[str, bool]:
    """What code can say of the steps, and whether that is the whole reply."""
    parts: list[str] = []
    complete = bool(plan.steps) and not plan.asks_more
    tried = [step for step in plan.steps if step.attempts]
    for index, step in enumerate(tried):
        if not step.option.taught:
            complete = False
        elif not step.finished:
            return "\n\n".join([*parts, _failure(step.attempts[-1])]), True
        elif step.groundwork or (index + 1 < len(tried) and _feeds(step, tried[index + 1])):
            continue
        elif text := _result(step, plan):
            parts.append(text)
        else:
            complete = False
    return "\n\n".join(parts), complete and bool(parts) and plan.next is None


def evidence(answer: str, turn: Turn, earlier: list[Turn]) -> str:
    """What to quote under the model's answer: a command's output, or a line that it has missed."""
    asked, last = turn.text[:2000], turn.done[-1] if turn.done else None
    if last is None and _REFUSES.search(answer[:400]) and earlier and earlier[-1].done:
        read = earlier[-1].done[-1]  # a question about what was shown a moment ago
        last = (
            read if read.call.name in _READING and likeliest_line(read.result.text, asked) else None
        )
    if last is None:
        about_user = "?" in asked and re.search(r"\b(?:[Mm]y|I)\b", asked)
        fact = likeliest_line("\n".join(turn.recalled(asked)), asked) if about_user else ""
        return f'You told me: "{fact}"' if fact and _misses(answer, asked, fact) else ""
    text, args = last.result.text.strip(), last.call.args
    if not last.ok or (text in answer and not is_useless(answer, asked)):
        return ""
    if last.call.name == "exec":
        output = _FOR_THE_MODEL.sub("", text)
        short = len(output) <= LONGEST_EVIDENCE
        return f"`{args.get('command')}` printed:\n{fenced(output)}" if short else ""
    if last.call.name not in _READING and args.get("action") != "search":
        return ""
    quoted = text if len(text) <= LONGEST_EVIDENCE // 2 else likeliest_line(text, asked)
    if not quoted or len(quoted) > LONGEST_EVIDENCE or not _misses(answer, asked, text):
        return ""
    return f"From {args.get('path') or args.get('url') or 'my memory'}:\n{fenced(quoted)}"


def is_useless(answer: str, asked: str) -> bool:
    """Whether the model denies what has just been done for it, or only repeats its prompt."""
    start = answer[:400].strip()
    echoes = start.lower() in asked.lower() or '"""' in start or CUE in answer
    return echoes or _REFUSES.search(start) is not None


def _misses(answer: str, asked: str, source: str) -> bool:
    """Whether the answer takes nothing from its source, or has a number that is not there."""
    added = facts(answer) - facts(asked)
    invented = {fact for fact in added - facts(source) if fact.isdigit() and len(fact) > 1}
    return is_useless(answer, asked) or bool(invented) or added.isdisjoint(facts(source))


def fenced(text: str) -> str:
    """Recovery shows what is fenced amid prose, and never runs it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}\n{text.strip(chr(10))}\n{fence}"


def _confirms(step: Step) -> bool:
    return step.option.label in _CONFIRMING or step.option.tool in _CONFIRMING


def _feeds(step: Step, following: Step) -> bool:
    """A file that is read before something is saved was read for that."""
    return step.option.tool in _READING and _confirms(following)


def _result(step: Step, plan: Plan) -> str:
    done, tool = step.attempts[-1], step.option.tool
    text = done.result.text.strip()
    if _confirms(step):
        return text
    if len(text) > LONGEST_SHOWN or (plan.asks_more and tool != "list_dir"):
        return ""
    if tool == "list_dir":
        return _listing(str(done.call.args.get("path", ".")), text)
    is_question = clauses.opening(step.clause) in clauses.REPORTING or "?" in step.clause
    if tool == "exec" and not is_question:
        return f"I ran `{done.call.args.get('command')}`:\n{fenced(_FOR_THE_MODEL.sub('', text))}"
    if tool == "read_file" and clauses.only_asks_to_see(step.clause):
        return f"Here is {done.call.args.get('path')}:\n{fenced(done.result.text)}"
    return ""


def _listing(path: str, text: str) -> str:
    if text.endswith("."):  # a sentence, such as that the folder is empty
        return _FOR_THE_MODEL.sub("", text)
    names = text.splitlines()
    count = "1 entry" if len(names) == 1 else f"{len(names)} entries"
    return f"{'The workspace' if path == '.' else path} holds {count}:\n{fenced(text)}"


def _failure(done: Done) -> str:
    if done.result.status == "denied":
        return f"I didn't do that, because {done.call.name} was not allowed."
    reason = _FOR_THE_MODEL.sub("", done.result.text)[:LONGEST_EVIDENCE].strip()
    plain = "\n" not in reason and not re.search(r"[{<(]", reason)
    return f"That didn't work. {reason}" if plain else f"That didn't work:\n{fenced(reason)}"
