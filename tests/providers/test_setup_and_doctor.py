import json
import os
import pty

import pytest

from lodger.config_edit import save_setting
from lodger.providers.speed import measure
from tests.support.home import Home
from tests.support.model_server import Say


@pytest.fixture
def new(tmp_path, dead_url):
    home = Home(tmp_path, OLLAMA_HOST=dead_url, XDG_CACHE_HOME=str(tmp_path / "cache"))
    yield home
    home.close()


def test_setup_checks_the_key_lists_the_models_and_keeps_comments(new, model):
    model.key, model.models = "a-good-key", ["small", "large"]
    config = new.write("../config.toml", "# mine\nmax_steps = 5  # enough\n")
    done = new.run("setup", stdin=f"openai\n{model.url}\na-good-key\n2\n")
    assert (done.returncode, "small" in done.stdout) == (0, True), done.stderr
    assert config.read_text().startswith("# mine\nmax_steps = 5  # enough\n")
    assert "a-good-key" not in config.read_text() + done.stdout
    assert {(new.path / n).stat().st_mode & 0o777 for n in (".env", "config.toml")} == {0o600}
    assert new.lines("ask", "hi")[0]["model"] == "openai/large"


def test_setup_saves_nothing_with_a_wrong_key(new, model):
    model.key = "a-good-key"
    done = new.run("setup", stdin=f"5\n{model.url}\na-wrong-key\n")
    assert (done.returncode, "401" in done.stderr, "a-wrong-key" in done.stderr) == (1, True, False)
    assert new.settings.model == ""


def test_on_a_terminal_setup_asks_again_and_hides_the_key(new, model):
    model.key, model.models = "a-good-key", ["small", "large-one", "large-two"]
    ours, theirs = pty.openpty()
    child = new.start("setup", stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True)
    answers = [
        *[("Provider [", "5"), ("Address [", model.url), ("none): ", "a-wrong-key")],
        *[("KEY): ", "a-good-key"), ("Model [", "large"), ("Model [", "2")],
        *[("Lisbon [", "Lisboa"), ("Lisbon [", "asia/tokyo"), ("now?", "n"), ("briefing?", "n")],
    ]
    shown = ""
    for question, answer in answers:
        start = len(shown)
        while question not in shown[start:]:
            shown += os.read(ours, 4096).decode()
        os.write(ours, f"{answer}\n".encode())
    assert (child.wait(), new.settings.model) == (0, "openai/large-two")
    assert "a-good-key" not in shown
    assert 'timezone = "Asia/Tokyo"' in (new.path / "config.toml").read_text()
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(("size", "fetches"), [(3 * 10**9, True), (70 * 10**9, False)])
def test_setup_fetches_the_embedding_model_for_a_small_model(new, model, hub, size, fetches):
    row = {"id": "scripted", "owned_by": "llamacpp", "meta": {"n_params": size}}
    model.routes["/v1/models"] = lambda _: Say(body={"data": [row]})
    hub.files["sentencepiece.bpe.model"] = b"pieces"
    new.env |= model.env() | {"HF_ENDPOINT": hub.url, "LODGER_EMBEDDING_MODEL": "some/meanings"}
    new.env.pop("HF_HUB_OFFLINE", None)
    done = new.run("setup", "--model", "openai/scripted")
    assert (done.returncode, "model.safetensors" in hub.fetched) == (0, fetches), done.stdout


def test_another_provider_does_not_inherit_the_key(new, model):
    new.write("../.env", "LODGER_MODEL=openai/x\nLODGER_API_KEY=for-openai-only\n")
    new.env["OLLAMA_HOST"] = model.url
    assert new.run("setup", "--model", "ollama/scripted").returncode == 0
    assert "authorization" not in model.requests[0].headers
    settings = new.settings
    assert (settings.model, settings.api_key) == ("ollama/scripted", "")
    assert settings.env["OPENAI_API_KEY"] == "for-openai-only"


def test_setup_downloads_nothing_unasked(new, tmp_path):
    assert new.run("setup").returncode == 2
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_setting_replaces_every_spelling_of_itself(new, encoding):
    dotenv = "# keys\r\nOTHER='a\r\nb'\r\n\r\nexport lodger_model=openai/old\r\nLAST=1"
    (new.path / ".env").write_bytes(dotenv.encode(encoding))
    (new.path / "config.toml").write_bytes('Model = "local"\r\napi-key = "old"'.encode(encoding))
    for name, value in {
        "model": "ollama/é",
        "api_key": "a'b\\#$c",
        "telegram_users": (1, 2),
    }.items():
        save_setting(new.path, name, value)
        assert getattr(new.settings, name) == value
    assert (new.settings.env["OTHER"], new.settings.env["LAST"]) == ("a\nb", "1")
    assert (new.path / ".env").read_text().startswith("# keys\n")
    assert "old" not in (new.path / "config.toml").read_text()


def troubles(home, *options):
    done = home.run("doctor", "--json", *options)
    findings = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == any(f["level"] == "problem" for f in findings), done.stderr
    return {f["topic"]: f["text"] for f in findings if f["level"] != "ok"}


def test_doctor_finds_a_healthy_home_healthy_and_measures_it(home):
    done = home.run("doctor")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "No problems found.")
    assert "tokens a second" in done.stdout


def test_doctor_gives_every_problem_its_fix_in_one_run(home, model):
    model.key = "a-good-key"
    home.set(api_key="a-wrong-key")
    home.write("../skills/broken/SKILL.md", "no frontmatter")
    home.write("../mcp.json", '{"mcpServers": {"gone": {"command": "/no/such/program"}}}')
    home.write("../lodger.db", "this is no database " * 100)
    found = troubles(home)
    assert "LODGER_API_KEY" in found["model"]
    assert "a-wrong-key" not in found["model"]
    assert "SKILL.md" in found["skills"]
    assert "gone" in found["mcp"]
    assert "lodger restore" in found["database"]


def test_doctor_reports_typos(home):
    home.path.chmod(0o700)
    home.set(modle="x")
    assert "LODGER_MODEL" in troubles(home, "--quick")["settings"]
    home.write("../config.toml", 'modle = "local"')
    assert "Did you mean 'model'" in troubles(home)["settings"]


def timed(reading, loading=0.1):
    counters = {"prompt_eval_duration": int(reading * 1e9), "load_duration": int(loading * 1e9)}
    counts = {"prompt_eval_count": 200, "eval_count": 30}
    return Say(body={"message": {"content": "One."}, "done": True, **counters, **counts})


@pytest.mark.parametrize(
    ("second", "expected"),
    [(timed(0.5), set()), (timed(11), {"cache"}), (timed(11, loading=5), {"cache", "reloads"})],
)
def test_doctor_spots_reloads_and_cache_misses(home, model, second, expected):
    home.env |= model.env("ollama")
    model.play([timed(0.1, loading=9), timed(10), second])
    assert troubles(home).keys() & {"cache", "reloads"} == expected


async def test_doctor_spots_them_in_past_turns_too(home, model):
    home.env |= model.env("ollama")
    model.play([timed(10, loading=5)] * 3 + [timed(0.1), timed(10), timed(0.5)])
    for _ in range(3):
        await home.ask("hi")
    found = troubles(home)
    assert "in 2 of 2" in found["reloads"]
    assert "in 2 of 2" in found["cache"]


async def test_speed_is_measured_on_a_prompt_that_no_cache_holds(connect, model):
    model.play(timed(10))
    built = await connect("ollama")
    speeds = [await measure(built) for _ in range(2)]
    assert [speed.reading for speed in speeds] == [20, 20]
    assert model.requests[0].system != model.requests[2].system
