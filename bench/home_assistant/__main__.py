"""Says sentences to a real Home Assistant, and judges them by the states that change.

HA_PYTHON -m bench.home_assistant URL MODEL HOME...

HA_PYTHON has `homeassistant` and the requirements of its `conversation` and `llama_cpp`
integrations. Each HOME is a folder in the form of home-assistant-datasets. MODEL may be `first`,
for the one that Home Assistant preselects. The key is taken from LODGER_TOKEN. Only the core
and these integrations are loaded, so nothing is discovered or reported, and no port is opened.
"""

import asyncio
import logging
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import yaml
from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components import conversation
from homeassistant.components.homeassistant.exposed_entities import async_expose_entity
from homeassistant.components.network import util as network
from homeassistant.helpers import area_registry, entity_registry
from homeassistant.setup import async_setup_component

from bench.home_assistant.devices import KINDS


async def started(folder):
    network.async_get_source_ip = lambda _: "127.0.0.1"  # or it asks the way to a public address
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    for name in ("homeassistant", "conversation", *KINDS):
        assert await async_setup_component(hass, name, {}), name
    hass.set_state(core.CoreState.running)
    return hass


async def furnish(hass, inventory):
    areas = area_registry.async_get(hass)
    area_ids = {each["id"]: areas.async_create(each["name"]).id for each in inventory["areas"]}
    devices = {}
    for described in inventory["entities"]:
        name, kind = described["id"], described["id"].partition(".")[0]
        devices[name] = KINDS[kind](described)
        await hass.data["entity_components"][kind].async_add_entities([devices[name]])
        area = area_ids.get(described.get("area"))
        entity_registry.async_get(hass).async_update_entity(name, area_id=area)
        async_expose_entity(hass, conversation.DOMAIN, name, True)
    return devices


async def connect(hass, url, model):
    """Through the integration's own forms. Returns its agent."""
    flows = hass.config_entries.flow
    form = await flows.async_init("llama_cpp", context={"source": "user"})
    address = {"base_url": url, "api_key": os.environ.get("LODGER_TOKEN", "none")}
    form = await flows.async_configure(form["flow_id"], address)
    assert not form["errors"], form["errors"]
    if model == "first":
        model = next(iter(form["data_schema"].schema)).description["suggested_value"]
    form = await flows.async_configure(form["flow_id"], {"chat_model": model})
    assert not form.get("errors"), form["errors"]
    await hass.async_block_till_done()
    registry = entity_registry.async_get(hass)
    return entity_registry.async_entries_for_config_entry(registry, form["result"].entry_id)[
        0
    ].entity_id


def facts(hass, devices):
    states = map(hass.states.get, devices)
    return {state.entity_id: {**state.attributes, "state": state.state} for state in states}


def faults(before, after, test):
    for name, now in after.items():
        change = (test.get("expect_changes") or {}).get(name, {})
        wanted = before[name] | change.get("attributes", {})
        wanted["state"] = change.get("state", wanted["state"])
        ignored = {"is_closed", *test.get("ignore_changes", {}).get(name, ())}
        for key in (wanted.keys() | now.keys()) - ignored:
            if now.get(key) != wanted.get(key):
                yield f"{name} {key} is {now.get(key)}, not {wanted.get(key)}"


async def tried(home, url, model):
    """For each sentence, whether it was done, and the seconds that it took."""
    files = [file for file in sorted(home.glob("*.yaml")) if file.name != "_fixtures.yaml"]
    tests = [test for file in files for test in yaml.safe_load(file.read_text())["tests"]]
    with tempfile.TemporaryDirectory() as folder:
        hass = await started(folder)
        devices = await furnish(hass, yaml.safe_load((home / "_fixtures.yaml").read_text()))
        agent = await connect(hass, url, model)
        for test, sentence in [(each, said) for each in tests for said in each["sentences"]]:
            for name, device in devices.items():
                device.reset(test.get("setup", {}).get(name, {}))
                device.async_write_ha_state()
            before, began = facts(hass, devices), time.monotonic()
            result = await conversation.async_converse(
                hass, sentence, None, core.Context(), "en", agent
            )
            await hass.async_block_till_done()
            seconds = time.monotonic() - began
            wrong = "; ".join(faults(before, facts(hass, devices), test))
            said = result.response.speech.get("plain", {}).get("speech", "")
            verdict = f"WRONG ({wrong})" if wrong else "ok"
            print(f"{seconds:4.0f} s  {sentence}: {verdict} {said[:120]!r}", flush=True)
            yield not wrong, seconds
        await hass.async_stop(force=True)


async def main(url, model, *homes):
    logging.basicConfig(level=logging.CRITICAL)
    results = [each for home in homes async for each in tried(Path(home), url, model)]
    done, median = sum(ok for ok, _ in results), statistics.median(s for _, s in results)
    print(f"{done} of {len(results)} ({done / len(results):.0%}); median {median:.0f} s")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    asyncio.run(main(*sys.argv[1:]))
