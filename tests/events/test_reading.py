"""Feeds and PDFs through `web_fetch`, and the search that needs no key."""

import datetime
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from lodger.evals.household import household
from tests.support.model_server import call
from tests.support.site import rss

ATOM = """<?xml version="1.0" encoding="ISO-8859-1"?><!-- <html> -->
<feed xmlns="http://www.w3.org/2005/Atom"><title>Café</title>
<entry><title>Old</title><link href="/old"/><updated>2027-01-02T10:00:00Z</updated></entry>
<entry><title type="html">Tea &amp;amp; &lt;b>cake&lt;/b></title><link href="https://a.test/new"/>
<updated>2027-01-09T10:00:00Z</updated>
<summary type="html">&lt;p>At four.&lt;script>x()&lt;/script>&lt;/p></summary></entry></feed>"""
ENGINE = "html.duckduckgo.com"
RESULT = """<div class="result__body"><h2><a href="https://a.test/">Ferry times</a></h2>
<a href="https://a.test/">The first leaves at <b>9</b>.</a></div>"""


def test_a_feed_is_a_list_of_entries_newest_first(home, site):
    assert home.run("web", "fetch", site.put("/", ATOM.encode("latin-1"))).stdout == (
        "Café\n\n1. Tea & cake (2027-01-09)\nhttps://a.test/new\nAt four.\n\n"
        f"2. Old (2027-01-02)\n{site.url}/old\n"
    )


@pytest.mark.parametrize(
    "body",
    [
        rss("Tea").encode("utf-16"),
        b"\xef\xbb\xbf\r\n" + rss("Tea").encode(),
        rss("Tea", "Cut")[:-60].replace("Harbour", "Fish & chips"),
        '<!DOCTYPE r [<!ENTITY x SYSTEM "file:///etc/passwd">]>' + rss("Tea", name="&x;"),
    ],
)
def test_an_untidy_feed_is_read(home, site, body):
    text = home.run("web", "fetch", site.put("/", body)).stdout
    assert ("1. Tea\n" in text, "root:" in text) == (True, False)


async def test_a_pdf_is_read_and_taints(home, model, site):
    model.play([call("web_fetch", url=site.put("/get", household()["papers/warranty.pdf"])), "."])
    record = await home.ask("read it")
    assert ("DW-58213" in record.tool_calls[0].result, record.trusted) == (True, False)


class Engines(BaseHTTPRequestHandler):
    """A proxy that plays one search engine, refuses the others, and passes nothing on."""

    def do_CONNECT(self):
        self.send_response(200 if self.path == f"{ENGINE}:443" else 403)
        self.end_headers()
        if self.path == f"{ENGINE}:443":
            with self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
                Engines(inner, self.client_address, self.server)

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["content-length"])).decode())
        self.server.queries += form["q"]
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(RESULT)))
        self.end_headers()
        self.wfile.write(RESULT.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def engines(home, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, ENGINE)])
    day, pem = datetime.timedelta(days=1), serialization.Encoding.PEM
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    made = made.add_extension(x509.SubjectAlternativeName([x509.DNSName(ENGINE)]), critical=False)
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (file := tmp_path / "tls.pem").write_bytes(
        made.sign(key, hashes.SHA256()).public_bytes(pem) + secret
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), Engines) as server:
        server.tls, server.queries, server.status = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), [], 200
        server.tls.load_cert_chain(file)
        home.env |= {
            "DDGS_PROXY": f"http://127.0.0.1:{server.server_port}",
            "SSL_CERT_FILE": str(file),
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def test_search_needs_no_key(home, model, engines):
    model.play([call("web_search", query="ferry & bus"), "At nine."])
    record = await home.ask("when is the ferry?")
    assert record.tool_calls[0].result == "1. Ferry times\nhttps://a.test/\nThe first leaves at 9."
    assert (engines.queries, record.trusted) == (["ferry & bus"], False)
    engines.status = 202  # its way of turning a caller away
    assert "LODGER_SEARCH_URL" in home.run("web", "search", "ferry").stderr
