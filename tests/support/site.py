"""A web site on loopback whose pages a test sets, with a stand-in for Open-Meteo."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

import pytest

PLACES = [
    {"name": "Portland", "latitude": 45.5, "longitude": -122.7, "admin1": "Oregon"},
    {"name": "Portland", "latitude": 43.7, "longitude": -70.3, "admin1": "Maine"},
]
DAILY = {
    "weather_code": 61,
    "temperature_2m_min": -0.3,
    "temperature_2m_max": 6.6,
    "precipitation_probability_max": 80,
}


def rss(*titles, name="Harbour News"):
    items = "".join(
        f"<item><title>{escape(title)}</title><guid isPermaLink='false'>{escape(title)}</guid>"
        f"<link>https://news.test/{number}</link></item>"
        for number, title in enumerate(titles)
    )
    return f"<rss version='2.0'><channel><title>{name}</title>{items}</channel></rss>"


def html(*paragraphs):
    return f"<html><body>{''.join(f'<p>{each}</p>' for each in paragraphs)}</body></html>"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        query = dict(parse_qsl(parts.query))
        self.server.asked.append((parts.path, query))
        page = self.server.pages.get(parts.path, 404)
        page = page(query) if callable(page) else page
        self.send_response(page if isinstance(page, int) else 200)
        self.end_headers()
        if not isinstance(page, int):
            self.wfile.write(page if isinstance(page, bytes) else page.encode())

    def log_message(self, *_):
        pass


def _geocoding(query):
    """With no hit, `results` is left out."""
    found = [
        place | {"country": "United States", "country_code": "US"}
        for place in PLACES
        if place["name"].lower() == query["name"].lower()
    ]
    return json.dumps({"results": found} if found else {"generationtime_ms": 0.5})


def _forecast(query):
    wanted = query["daily"].split(",")
    if set(wanted) - set(DAILY) or not {"latitude", "longitude", "timezone"} <= set(query):
        return 400
    return json.dumps({"daily": {"time": ["2027-01-15"]} | {n: [DAILY[n]] for n in wanted}})


class Site(ThreadingHTTPServer):
    """A page is text, bytes, a status, or a function of the query."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.asked = {"/v1/search": _geocoding, "/v1/forecast": _forecast}, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def put(self, path, page):
        self.pages[path] = page
        return self.url + path

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


@pytest.fixture
def site(home):
    with Site() as server:
        home.set(fetch_allow=server.host)
        yield server
