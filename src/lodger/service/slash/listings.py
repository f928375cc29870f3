"""Commands that only show something."""

from lodger import __version__
from lodger.core.markdown import bullets, code
from lodger.schedules.recurrence import in_words
from lodger.service.slash.call import CommandCall


async def context(call: CommandCall) -> str:
    found = call.service.store.conversations.find(call.session_id)
    size = (await call.service.agent.model(found.model if found else "").info()).context
    used = found.window.used if found else 0
    lines = [f"Context: about {used:,} of {size:,} tokens ({used / size:.0%})."]
    if found and found.window.first:
        lines.append(
            f"The first {found.window.first} messages are summarised, and still searchable."
        )
    if found and found.tainted:
        lines.append("It holds untrusted content, so commands and changes need approval.")
    return " ".join(lines)


async def skills(call: CommandCall) -> str:
    skills = (await call.service.agent.catalogue.offer(())).skills
    return bullets([f"/{skill.name}: {skill.description}" for skill in skills], "No skills.")


async def memory(call: CommandCall) -> str:
    lines = [f"{fact.id}: {code(fact.text)}" for fact in call.service.store.facts.all()]
    return bullets(lines, "Nothing is remembered yet.")


async def schedules(call: CommandCall) -> str:
    zone = call.service.agent.settings.zone
    lines = [
        f"{each.id}: {code(each.task)}, "
        + (
            f"next on {in_words(each.due, zone)}"
            if each.state == "active" and each.due
            else each.state
        )
        for each in call.service.store.schedules.all(include_done=False)
        if each.kind != "hook"
    ]
    return bullets(lines, "Nothing is scheduled.")


async def version(call: CommandCall) -> str:
    return f"lodger {__version__}"
