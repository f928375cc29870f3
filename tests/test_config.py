import stat

import pytest

from lodger.config import load_settings
from lodger.core.errors import UsageError


@pytest.fixture
def load(tmp_path):
    def loader(toml="", dotenv="", encoding="utf-8", flags=None, **environ):
        (tmp_path / "config.toml").write_bytes(toml.encode(encoding))
        (tmp_path / ".env").write_bytes(dotenv.encode(encoding))
        return load_settings({"LODGER_HOME": str(tmp_path), **environ}, **flags or {})

    return loader


def test_a_flag_beats_the_environment_which_beats_the_files(load):
    files = ('model = "ollama/toml"', "LODGER_MODEL=ollama/dotenv")
    assert load(files[0]).model == "ollama/toml"
    assert load(*files).model == "ollama/dotenv"
    assert load(*files, LODGER_MODEL="ollama/env").model == "ollama/env"
    assert load(*files, LODGER_MODEL="ollama/env", flags={"model": "local"}).model == "local"


def test_a_new_home_is_private(tmp_path):
    settings = load_settings({"LODGER_HOME": str(tmp_path / "new")})
    assert stat.S_IMODE(settings.home.stat().st_mode) == 0o700
    assert settings.workspace == tmp_path / "new" / "workspace"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_files_as_editors_save_them(load, encoding):
    toml = '# café\r\nNum-Ctx = "4096"\r\ntimezone = "europe/oslo"\r\nworkspace = "wörk"\r\n'
    dotenv = "export lodger_telegram_users='1, 2'\r\nLODGER_SANDBOX = Off\r\n"
    dotenv += "openai_api_key=sk-123456789\r\n"
    settings = load(toml, dotenv, encoding)
    assert (settings.num_ctx, settings.timezone) == (4096, "Europe/Oslo")
    assert (settings.telegram_users, settings.sandbox) == ((1, 2), False)
    assert settings.workspace == settings.home / "wörk"
    assert settings.env["OPENAI_API_KEY"] in settings.secrets


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({"toml": "model = local"}, "not valid TOML.*line 1"),
        ({"toml": "num_ctx = 1023"}, "num_ctx in .*config.toml.*1024"),
        ({"toml": 'reply_format = "json"'}, "envelope, text|text, envelope"),
        ({"toml": 'timezone = "Europe/Berlinn"'}, "Europe/Berlin"),
        ({"toml": 'model = "llama3"'}, "ollama/NAME"),
        ({"toml": 'base_url = "localhost:11434"'}, "http://"),
        ({"toml": 'workspace = "."'}, "LODGER_WORKSPACE"),
        ({"dotenv": "LODGER_MODLE=local"}, "Did you mean 'LODGER_MODEL'"),
        ({"dotenv": "A=1\n\nLODGER_MODEL local"}, "line 3"),
    ],
)
def test_a_mistake_is_named_with_its_fix(load, files, says):
    with pytest.raises(UsageError, match=says):
        load(**files)


def test_settings_pasted_from_a_web_page(load):
    assert load("```toml\nnum_ctx\xa0=\xa04096\n```\n").num_ctx == 4096


def test_a_bad_secret_is_not_shown(load):
    with pytest.raises(UsageError) as refusal:
        load(LODGER_API_KEY="sk-abc def-ghi")
    assert "sk-abc" not in str(refusal.value)


@pytest.mark.parametrize(
    "name", ["OPENAI_API_KEY", "db_password", "DB_PASS", "GITHUB_PAT", "SENTRY_DSN", "PGPASSWD"]
)
def test_a_variable_named_as_a_secret_is_masked(load, name):
    assert "hunter2hunter2" in load(dotenv=f"{name}=hunter2hunter2").secrets


@pytest.mark.parametrize("name", ["PASSWORD_STORE_DIR", "SSH_AUTH_SOCK", "AUTH_MODE", "OLDPWD"])
def test_a_variable_that_only_mentions_one_is_not(load, name):
    assert "/srv/somewhere" not in load(**{name: "/srv/somewhere"}).secrets
