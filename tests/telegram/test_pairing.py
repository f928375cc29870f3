import re
import subprocess

from tests.telegram.bot_api import OWNER, STRANGER, TOKEN


def begin(home, typed):
    del home.env["LODGER_TELEGRAM_TOKEN"], home.env["LODGER_TELEGRAM_USERS"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    child = home.start("setup", "telegram", **pipes)
    child.stdin.write(typed)
    child.stdin.close()
    return child


def test_whoever_sends_the_code_is_paired_and_no_message_is_lost(home, bot, model, unstarted):
    home.write("../config.toml", "telegram_users = [5]\n")
    bot.write("sent while the server was down", user=5)
    bot.write("/start 22222222", user=STRANGER)
    child = begin(home, f"not a token\n {TOKEN} \n")
    code = next(found[1] for line in child.stdout if (found := re.search(r"start=(\w+)", line)))
    bot.write(f"/start {code.lower()}")
    assert f"user {OWNER}" in child.stdout.read()
    assert child.wait() == 0
    assert (home.settings.telegram_token, home.settings.telegram_users) == (TOKEN, (5, OWNER))
    unstarted.start()
    bot.texts(2)
    bot.write("/version")
    welcome, late, version = bot.texts(3)
    assert (welcome[:7], late, version[:6]) == ("Paired.", "Hello.", "lodger")


def test_a_wrong_token_is_refused_and_not_saved(home, bot):
    child = begin(home, "1:not-the-right-token\n")
    said = child.stdout.read()
    assert "refuses that token" in said
    assert "not-the-right-token" not in said
    assert home.settings.telegram_token == ""
