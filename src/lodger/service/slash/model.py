"""Commands about the model: which one answers, and what it has used."""

from lodger.core.markdown import code
from lodger.core.providers import check_model_name
from lodger.core.record import Usage, dollars
from lodger.service.slash.call import Call


async def choose(call: Call) -> str:
    conversations, configured = call.service.store.conversations, call.service.agent.settings.model
    if not call.args:
        found = conversations.find(call.session_id)
        current = (found and found.model) or configured
        return f"This conversation uses {code(current)}. Change it with `/model provider/NAME`."
    name = configured if call.args == "default" else check_model_name(call.args)
    call.service.agent.model(name)  # refuses a model whose key is missing
    conversations.ensure(call.session_id, "", route=call.submission.route)
    conversations.change(call.session_id, model="" if name == configured else name)
    return f"This conversation now uses {code(name)}."


async def usage(call: Call) -> str:
    records = [r for r in call.service.store.records.each(call.session_id) if r.usage.requests]
    used = sum((record.usage for record in records), Usage())
    return (
        f"Turns: {len(records)}. Model requests: {used.requests}, in {used.model_seconds:.1f} s. "
        f"Tokens: {used.input_tokens:,} in ({used.cached_tokens:,} cached), "
        f"{used.output_tokens:,} out."
    ) + (f" Cost: {dollars(used.cost)}." if used.cost else "")
