"""Mail as real programs write it. A file and a mailbox share the decoder."""

import pytest

from lodger.tools.documents import file_text
from tests.support.workbench import put


def mixed(*parts, kind="mixed"):
    body = b"".join(b"--%s\n%s\n" % (kind.encode(), part) for part in parts)
    return f"Content-Type: multipart/{kind}; boundary={kind}\n\n".encode() + body


def plain(charset, data):
    return b"Content-Type: text/plain; charset=%s\n\n%s" % (charset.encode(), data)


HTML = b"Content-Type: text/html\n\n"
MAILS = {
    "raw header": ("Subject: voilà Åse =?utf-8?q?=C3=A9?=\n\n".encode(), "Subject: voilà Åse é"),
    "old header": (b"Subject: Gr\xfc\xdfe aus K\xf6ln\n\n", "Subject: Grüße aus Köln"),
    "split letter": (b"Subject: =?utf-8?q?Caf=C3?=\n =?utf-8?q?=A9?=\n\n", "Subject: Café"),
    "forged line": (b"Subject: =?utf-8?q?a=0AFrom:_b?=\n\n", "Subject: a From: b"),
    "wrong label": (plain("iso-8859-1", "Grüße".encode()), "Grüße"),
    "wrongly utf-8": (plain("utf-8", b"Gr\xfc\xdfe aus K\xf6ln"), "Grüße aus Köln"),
    "unknown label": (plain("x-none", b"Hi"), "Hi"),
    "narrow label": (plain("iso-8859-1", b"5 \x80"), "5 €"),
    "seven bits": (plain("iso-2022-jp", "会議".encode("iso-2022-jp")), "会議"),
    "flowed": (plain("utf-8; format=flowed", b"One \nline.\n-- \nAna"), "One line.\n-- \nAna"),
    "base64": (b"Content-Transfer-Encoding: BASE64 \n\nSGk=\n", "Hi"),
    "padded soft break": (
        b"Content-Transfer-Encoding: quoted-printable\r\r5 =E2=  \r=82=\r=AC",
        "5 €",
    ),
    "padded lines": (b"Content-Transfer-Encoding: base64\n\nSGk=\nIQ==\n", "Hi!"),
    "empty page": (HTML, ""),
    "stale meta": (
        HTML + "<meta charset=koi8-r>Grüße</html><p>and more".encode(),
        "Grüße\nand more",
    ),
    "deep page": (HTML + b"<div>" * 3000 + b"Down here", "Down here"),
    "split text": (
        mixed(b"\nAbove.", b"Content-Type: image/png; name=a.png\n\nx", b"\nBelow."),
        "Attachments: a.png\n\nAbove.\n\nBelow.",
    ),
    "stub": (mixed(b"\n ", HTML + b"<p>The news.</p>", kind="alternative"), "The news."),
    "short links": (
        mixed(
            b"\nSee it.",
            HTML + b"<p>See <a href='https://example.org/a'>it</a>.</p>",
            kind="alternative",
        ),
        "See it (https://example.org/a).",
    ),
    "table": (
        HTML + b"<style>p{}</style><![if x]><table><tr><td>Total<td>5&nbsp;&euro;<tr><td>Paid",
        "Total 5 €\nPaid",
    ),
    "forwarded": (
        mixed(b"\nSee below.", b"Content-Type: message/rfc822\n\nSubject: Rent\n\nIt is due."),
        "See below.\n\n[Enclosed mail]\nSubject: Rent\n\nIt is due.",
    ),
    "named in raw bytes": (
        mixed('Content-Disposition: attachment; filename="Mär.csv"\n\na,1'.encode()),
        "Attachments: Mär.csv\n\n[Attachment: Mär.csv]\na,1",
    ),
    "encrypted": (
        mixed(b"\nVersion: 1", kind="encrypted"),
        "[This mail is encrypted or sealed. Open it in your mail program.]",
    ),
    "saved as UTF-16": (plain("koi8-r", "Счёт".encode()).decode().encode("utf-16"), "Счёт"),
}


@pytest.mark.parametrize("name", MAILS)
def test_a_mail_is_read_as_it_was_meant(tmp_path, name):
    data, text = MAILS[name]
    assert file_text(put(tmp_path / "a.eml", data), 999).strip() == text
