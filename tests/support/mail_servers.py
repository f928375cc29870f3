"""A real Dovecot and a real SMTP server on loopback.

    from tests.support.mail_servers import inbox, smtp  # noqa: F401

    def test_it(home, inbox, smtp):
        home.env |= inbox.env() | smtp.env()
        inbox.deliver("It is fixed.", sender="Dana <dana@example.org>", subject="Boiler")

One Dovecot serves a whole run, and each `inbox` is a new account on it.
"""

import atexit
import datetime
import functools
import grp
import imaplib
import ipaddress
import itertools
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import contextmanager
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support import eventually, needs
from tests.support.postgres import free_port

PASSWORD = 'open "sesame" 42'
# The system reads this as 127.0.0.1, and lodger as a host like any other, which needs STARTTLS.
AS_IF_REMOTE = "127.1"

_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
first_valid_gid = 0
disable_plaintext_auth = no
auth_failure_delay = 0
ssl = {ssl}
ssl_cert = <{certificate}
ssl_key = <{certificate}
mail_location = maildir:~/Maildir
mail_fsync = never
passdb {{
  driver = static
  args = password=%{{env:MAIL_PASSWORD}} nodelay=y
}}
import_environment = TZ MAIL_PASSWORD
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/mail/%n
}}
namespace inbox {{
  inbox = yes
  mailbox Gesendet {{
    special_use = \\Sent
    auto = create
  }}
  mailbox Entwürfe {{
    special_use = \\Drafts
    auto = create
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""
SENT, DRAFTS = "Gesendet", "Entw&APw-rfe"  # only their flags say what they are for


@functools.cache
def certificate():
    """A file with a key and its own certificate, for 127.0.0.1 and `AS_IF_REMOTE`."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "lodger's tests")])
    hosts = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName(AS_IF_REMOTE)]
    day, pem = datetime.timedelta(days=1), serialization.Encoding.PEM
    made = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .sign(key, hashes.SHA256())
    )
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    handle, path = tempfile.mkstemp(prefix="lodger-mail-", suffix=".pem")
    with open(handle, "wb") as file:
        file.write(made.public_bytes(pem) + secret)
    atexit.register(os.unlink, path)
    return path


def message(text="Hello.", sender="Dana Reyes <dana@example.org>", subject="Hello", **headers):
    """`reply_to="…"` gives the header Reply-To."""
    made = EmailMessage()
    usual = {"from": sender, "to": "ana@example.org", "subject": subject, "date": formatdate()}
    for name, value in (usual | {"message_id": make_msgid(domain="example.org")} | headers).items():
        made[name.replace("_", "-").title()] = value
    made.set_content(text)
    return made


class Dovecot:
    def __init__(self, tls=True):
        program = needs(shutil.which("dovecot") or "/usr/sbin/dovecot")
        self.folder = Path(tempfile.mkdtemp(prefix="lodger-dovecot-", dir="/tmp"))
        self.port, self.tls_port, self._numbers = free_port(), free_port(), itertools.count(1)
        # Dovecot refuses to keep mail as root.
        self.owner = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("nobody")
        uid, gid = self.owner.pw_uid, self.owner.pw_gid
        pem = shutil.copy(certificate(), self.folder / "tls.pem")
        config = self.folder / "dovecot.conf"
        names = {"user": self.owner.pw_name, "group": grp.getgrgid(gid).gr_name}
        ports = {"port": self.port, "tls_port": self.tls_port if tls else 0}
        secure = {"ssl": "yes" if tls else "no", "certificate": pem}
        text = _CONFIG.format(folder=self.folder, uid=uid, gid=gid, **names, **ports, **secure)
        config.write_text(text, "utf-8")
        for path in (self.folder, pem):
            os.chown(path, uid, gid)
        account = {} if os.geteuid() else {"user": uid, "group": gid, "extra_groups": []}
        self._process = subprocess.Popen(
            [program, "-F", "-c", config], env={"MAIL_PASSWORD": PASSWORD}, cwd="/", **account
        )
        eventually(self._listens)

    def new_inbox(self):
        return Inbox(self, f"ana{next(self._numbers)}@example.org")

    def close(self):
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _listens(self):
        assert self._process.poll() is None, "Dovecot did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Inbox:
    def __init__(self, server, user):
        self.server, self.user = server, user
        self.maildir = server.folder / "mail" / user.partition("@")[0] / "Maildir"

    def env(self, scheme="imap", host="127.0.0.1"):
        """For `imaps`, and for STARTTLS, add `SSL_CERT_FILE=certificate()`."""
        port = self.server.tls_port if scheme == "imaps" else self.server.port
        url = f"{scheme}://{self.user}@{host}:{port}"
        return {"LODGER_IMAP_URL": url, "LODGER_MAIL_PASSWORD": PASSWORD}

    @contextmanager
    def client(self):
        with imaplib.IMAP4("127.0.0.1", self.server.port) as client:
            client.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.login(self.user, PASSWORD)
            yield client

    def deliver(self, mail="Hello.", *, seen=False, folder="INBOX", **headers):
        """A text with the arguments of `message`, or a whole message, or its bytes."""
        mail = message(mail, **headers) if isinstance(mail, str) else mail
        with self.client() as client:
            status, words = client.append(folder, "(\\Seen)" if seen else None, None, bytes(mail))
        assert status == "OK", words

    def messages(self, folder="INBOX", criteria="ALL"):
        with self.client() as client:
            client.select(folder, readonly=True)
            numbers = client.search(None, criteria)[1][0].split()
            return [_parsed(client.fetch(n, "(BODY.PEEK[])")[1][0][1]) for n in numbers]

    def renumber(self):
        """Empties it, as a move to another server might: new mail gets the old UIDs."""
        with self.client() as client:
            client.select("INBOX")
            validity = int(client.response("UIDVALIDITY")[1][0])
        for path in [*self.maildir.glob("dovecot.*"), *self.maildir.glob("[cn][ue][rw]/*")]:
            path.unlink()
        (self.maildir / "dovecot-uidlist").write_text(f"3 V{validity + 1} N1\n")


class Smtp:
    """Keeps what it is given. `after_data(server, envelope)` may give another answer."""

    def __init__(self, security="none"):
        self.port, self.security = free_port(), security
        self.envelopes, self.refused, self.after_data = [], set(), None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate())
        tls = {"tls": {"ssl_context": context}, "starttls": {"tls_context": context}}
        self._controller = Controller(
            self,
            "127.0.0.1",
            self.port,
            server_hostname="localhost",
            authenticator=self._authenticate,
            auth_require_tls=False,
            **tls.get(security, {}),
        )

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    def env(self, host="127.0.0.1"):
        scheme = "smtps" if self.security == "tls" else "smtp"
        url = f"{scheme}://ana%40example.org@{host}:{self.port}"
        return {"LODGER_SMTP_URL": url, "LODGER_MAIL_PASSWORD": PASSWORD}

    @property
    def messages(self):
        return [_parsed(envelope.content) for envelope in self.envelopes]

    async def handle_MAIL(self, server, session, envelope, address, options):
        if not session.authenticated:
            return "530 5.7.0 Authentication required"
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        return (self.after_data and await self.after_data(server, envelope)) or "250 OK"

    def _authenticate(self, server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)


def _parsed(data):
    return message_from_bytes(data.replace(b"\r\n", b"\n"), policy=policy.default)


@functools.cache
def shared_dovecot():
    server = Dovecot()
    atexit.register(server.close)
    return server


@pytest.fixture
def inbox():
    return shared_dovecot().new_inbox()


@pytest.fixture
def smtp():
    with Smtp() as server:
        yield server
