"""What unchanged watches cost a server, and that one change then costs one model request."""

import tempfile
import time
from pathlib import Path

import click

from bench.rig import cpu_seconds, memory_mib, report
from tests.support import eventually
from tests.support.home import Home
from tests.support.model_server import ModelServer
from tests.support.server import Served
from tests.support.site import Site, html, rss

TEXT = [f"Paragraph {number} of a page of the usual length." for number in range(300)]


def sources(home, site, count):
    """Pages, feeds, logs, files and commands, in turn."""
    makers = (
        lambda n: site.put(f"/page/{n}", html(*TEXT)),
        lambda n: site.put(f"/feed/{n}", rss(*TEXT[:30])),
        lambda n: str(home.write(f"{n}.log", "\n".join(TEXT) + "\n")),
        lambda n: str(home.write(f"{n}.txt", "\n".join(TEXT))),
        lambda n: f"exec:echo {n}",
    )
    return [makers[number % len(makers)](number) for number in range(count)]


def measure(count, rounds):
    with tempfile.TemporaryDirectory() as folder, ModelServer() as model, Site() as site:
        home = Home(Path(folder), **model.env())
        home.set(fetch_allow=site.host, offline=True)
        with Served(home) as server:

            def looks():
                firings = server.get("/api/firings", limit=10_000)
                return sum(each["outcome"] != "running" for each in firings)

            for source in sources(home, site, count):
                server.post("/api/watches", source=source, task="tell me", every="minute")
            asked, cpu = len(model.requests), cpu_seconds(server.process)
            time.sleep(60 * rounds + 5)
            cpu, taken = cpu_seconds(server.process) - cpu, looks()
            figures = {
                "looks": taken,
                "model requests": len(model.requests) - asked,
                "messages": len(home.lines("log")),
                "the server's CPU, %": round(100 * cpu / (60 * rounds + 5), 1),
                "the server's memory, MiB": memory_mib(server.process),
            }
            site.put("/page/0", html(*TEXT, "A new paragraph."))
            server.post("/api/schedules/1/run")
            eventually(lambda: home.lines("log", "--session", "reminders"))
            figures["model requests after one change"] = len(model.requests) - asked
    costs = [figures[name] for name in figures if "requests" in name or name == "messages"]
    return figures, taken >= count * rounds and costs == [0, 0, 1]


@click.command(help=__doc__)
@click.option("--watches", default=100)
@click.option("--rounds", default=2, help="Each takes a minute.")
def main(watches, rounds):
    report(*measure(watches, rounds))


if __name__ == "__main__":
    main()
