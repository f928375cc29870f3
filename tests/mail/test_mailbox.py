"""What briefings, watches, `setup` and `doctor` ask of the mail servers."""

import socket
import time
from contextlib import closing

import pytest

from lodger.core.errors import LodgerError
from lodger.tools.mail.checking import check_mail
from lodger.tools.mail.mailbox import Mailbox
from tests.support.mail_servers import AS_IF_REMOTE, PASSWORD, Dovecot, Smtp, certificate, message
from tests.support.postgres import free_port


def test_unread_gives_the_count_and_the_newest(home, inbox):
    assert Mailbox(home.settings).unread(2) == (0, [])
    for subject in ("One", "Two", "Café\u202e  three"):
        inbox.deliver(subject=subject, sender="Zoë <zoe@example.org>")
    inbox.deliver(subject="Old news", seen=True)
    count, letters = Mailbox(home.settings).unread(2)
    assert (count, [each.subject for each in letters]) == (3, ["Café three", "Two"])
    assert letters[0].sender == "Zoë <zoe@example.org>"
    assert letters[0].date == pytest.approx(time.time(), abs=600)


def test_arrivals_are_told_once(home, inbox):
    mailbox = Mailbox(home.settings)
    inbox.deliver("Before.", subject="Backup")
    cursor, *nothing = mailbox.arrivals("", "backup", 1)
    assert nothing == [0, []]
    assert mailbox.arrivals(cursor, "backup", 1) == (cursor, 0, [])
    inbox.deliver("It ran.", subject="Backup")
    page = message(subject="Backup")
    page.set_content(f"<p>It\n<b>failed</b>.</p>{'<p>ü and more</p>' * 9000}", "html", cte="base64")
    inbox.deliver(page)
    inbox.deliver("Lunch?")
    cursor, count, [letter] = mailbox.arrivals(cursor, "backup", 1)
    assert (count, letter.preview[:21], len(letter.preview)) == (2, "It failed. ü and more", 300)
    assert mailbox.arrivals(cursor, "", 1) == (cursor, 0, [])
    assert len(inbox.messages(criteria="UNSEEN")) == 4


def test_a_renumbered_mailbox_starts_afresh(home, inbox):
    mailbox = Mailbox(home.settings)
    old, _, _ = mailbox.arrivals("", "", 5)
    inbox.renumber()
    inbox.deliver()
    new, *nothing = mailbox.arrivals(old, "", 5)
    inbox.deliver(subject="Later")
    assert (nothing, mailbox.arrivals(new, "", 5)[1]) == ([0, []], 1)


def test_no_mail_stops_a_watch(home, inbox):
    cursor, _, _ = Mailbox(home.settings).arrivals("", "", 5)
    inbox.deliver(b"Subject: Deep\n" + b"Content-Type: message/rfc822\n\n" * 2000)
    inbox.deliver(b"From: " + b"(" * 5000 + b"\nSubject: =?x?b?*?= =?hex?q?a?= \xff\n\nHi")
    _, count, letters = Mailbox(home.settings).arrivals(cursor, "", 5)
    assert (count, letters[0].preview, letters[1].subject) == (2, "Hi", "Deep")


async def test_the_check_logs_in_and_sends_nothing(home, inbox, smtp):
    inbox.deliver()
    assert await check_mail(home.settings) == "1 unread; sends as ana@example.org"
    home.set(imap_url="", mail_from="Ana Lee <lee@example.net>")
    assert (await check_mail(home.settings), smtp.envelopes) == ("sends as lee@example.net", [])


@pytest.mark.parametrize("unset", ["imap_url", "smtp_url"])
@pytest.mark.parametrize("password", ["wrong", "wröng\r\nx LOGOUT", ""])
async def test_a_wrong_password_is_named_and_not_shown(home, unset, password):
    home.set(mail_password=password, **{unset: ""})
    with pytest.raises(LodgerError, match="LODGER_MAIL_PASSWORD") as caught:
        await check_mail(home.settings)
    assert "wr" not in str(caught.value)


@pytest.mark.parametrize("protocol", ["imap", "smtp"])
async def test_a_server_that_is_down_is_named(home, protocol):
    home.set(**{f"{protocol}_url": f"{protocol}://ana@127.0.0.1:{free_port()}"})
    with pytest.raises(LodgerError, match=f"refused the connection.*LODGER_{protocol.upper()}_URL"):
        await check_mail(home.settings)


def test_a_silent_server_is_given_up(home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        home.set(imap_url=f"imap://ana@127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(LodgerError, match="did not answer in time"):
            Mailbox(home.settings, timeout=0.05).unread(1)


@pytest.mark.parametrize("protocol", ["imap", "smtp"])
@pytest.mark.parametrize("security", ["tls", "starttls"])
async def test_a_certificate_is_verified(home, inbox, protocol, security):
    home.set(imap_url="", smtp_url="")
    with Smtp(security) as smtp:
        scheme = "imaps" if security == "tls" else "imap"
        home.env |= (
            inbox.env(scheme, AS_IF_REMOTE) if protocol == "imap" else smtp.env(AS_IF_REMOTE)
        )
        with pytest.raises(LodgerError, match=r"certificate .* can't be trusted"):
            await check_mail(home.settings)
        home.env["SSL_CERT_FILE"] = certificate()
        assert await check_mail(home.settings) in ("0 unread", "sends as ana@example.org")


async def test_a_certificate_for_another_host_is_refused(home, inbox):
    home.env |= inbox.env("imaps", "localhost") | {"SSL_CERT_FILE": certificate()}
    with pytest.raises(LodgerError, match="mismatch"):
        await check_mail(home.settings)


async def test_no_password_goes_to_another_host_in_the_clear(home, smtp):
    with closing(Dovecot(tls=False)) as plain:
        for variables in (plain.new_inbox().env(host=AS_IF_REMOTE), smtp.env(AS_IF_REMOTE)):
            home.set(imap_url="", smtp_url="")
            home.env |= variables
            with pytest.raises(LodgerError, match="offers no STARTTLS") as caught:
                await check_mail(home.settings)
            assert PASSWORD not in str(caught.value)
