"""The owner's mail servers, as the settings name them."""

import ipaddress
import re
import socket
import ssl
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote, urlsplit

from lodger.config import Settings
from lodger.core.errors import LodgerError
from lodger.core.text import one_line

TIMEOUT = 60.0  # seconds of silence; a server with no index may search for that long
_PORTS = {"imap": 143, "imaps": 993, "smtp": 587, "smtps": 465}


class MailError(LodgerError):
    """Its message names the cause and the fix, and never holds the password."""


@dataclass(frozen=True)
class MailServer:
    protocol: str
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    security: Literal["tls", "starttls", "none"]
    authorities: str  # a file of certificates to trust beside the system's

    @classmethod
    def of(cls, settings: Settings, protocol: Literal["imap", "smtp"]) -> "MailServer":
        url = settings.imap_url if protocol == "imap" else settings.smtp_url
        if not url:
            deed = "Reading" if protocol == "imap" else "Sending"
            raise MailError(
                f"{deed} mail is not set up. Run `lodger setup mail`, "
                f"or set LODGER_{protocol.upper()}_URL."
            )
        parts = urlsplit(url)
        host, is_tls = parts.hostname or "", parts.scheme.endswith("s")
        return cls(
            protocol,
            host,
            parts.port or _PORTS[parts.scheme],
            unquote(parts.username or ""),
            unquote(parts.password or "") or settings.mail_password,
            "tls" if is_tls else "none" if _is_surely_local(host) else "starttls",
            settings.env.get("SSL_CERT_FILE", ""),
        )

    @property
    def variable(self) -> str:
        return f"LODGER_{self.protocol.upper()}_URL"

    @property
    def domain(self) -> str:
        """Where its users' addresses are likely to be."""
        if _is_surely_local(self.host):
            return "localhost"
        return re.sub(r"^(?:imap|smtp|mail)\.(?=.+\.)", "", self.host)

    def tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        if self.authorities:
            try:
                context.load_verify_locations(self.authorities)
            except OSError:
                raise MailError("SSL_CERT_FILE names no file of certificates. Fix it.") from None
        return context

    def quoted(self, words: object) -> str:
        """The server's own words, which may echo what it was sent."""
        text = words.decode(errors="replace") if isinstance(words, bytes) else str(words)
        text = text.replace(self.password, "[secret]") if self.password else text
        return one_line(text, 200).rstrip(".")

    def refused_login(self, words: object) -> MailError:
        return MailError(
            f"{self.host} refused the login of {self.user} ({self.quoted(words)}). Check the user "
            f"in {self.variable}, and LODGER_MAIL_PASSWORD. Many providers need an app password."
        )

    def lacks_starttls(self) -> MailError:
        return MailError(
            f"{self.host} offers no STARTTLS, so the password was not sent. "
            f"Begin {self.variable} with {self.protocol}s://."
        )

    def unreachable(self, error: BaseException) -> MailError:
        while isinstance(error.__cause__, OSError):
            error = error.__cause__
        place = f"{self.host}:{self.port}"
        if isinstance(error, ssl.SSLCertVerificationError):
            return MailError(
                f"The certificate of {place} can't be trusted ({error.verify_message.rstrip('.')})."
                f" Check the host in {self.variable}, or name your own authority in SSL_CERT_FILE."
            )
        if isinstance(error, ssl.SSLError):
            cause = f"{place} did not speak TLS. A port with STARTTLS takes {self.protocol}://"
        elif isinstance(error, TimeoutError):
            cause = f"{place} did not answer in time"
        elif isinstance(error, socket.gaierror | UnicodeError):
            cause = f"The mail server {self.host} was not found"
        elif isinstance(error, ConnectionRefusedError):
            cause = f"{place} refused the connection"
        else:
            cause = f"The connection to {place} failed ({self.quoted(error)})"
        return MailError(f"{cause}. Check {self.variable} and the network.")


def _is_surely_local(host: str) -> bool:
    """The password goes there in the clear, so no name counts that a resolver could send away."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
