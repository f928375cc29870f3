"""Commands about the model: which one answers, and what it has used."""

from lodger.core.markdown import code
from lodger.service.slash.call import CommandCall
from lodger.service.usage import conversation_usage, month_usage


async def choose(call: CommandCall) -> str:
    from lodger.service.model_choice import choose_model, offer_in_words

    conversations, agent = call.service.store.conversations, call.service.agent
    if not call.args:
        found = conversations.find(call.session_id)
        current = (found and found.model) or agent.settings.model
        how = "Change it with `/model provider/NAME`."
        return f"This conversation uses {code(current)}. {how} {await offer_in_words(agent)}"
    name, caveat = await choose_model(agent, call.args)
    conversations.ensure(call.session_id, "", route=call.submission.route)
    conversations.change(call.session_id, model="" if name == agent.settings.model else name)
    return f"This conversation now uses {code(name)}. {caveat}".strip()


async def usage(call: CommandCall) -> str:
    """Others in a room are told only of that room's conversation."""
    store, zone = call.service.store, call.service.agent.settings.zone
    month = "" if call.submission.options.room else month_usage(store, zone)
    return f"{conversation_usage(store, call.session_id)}\n\n{month}".strip()
