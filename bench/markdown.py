"""CPU time to lay out Markdown that is made to be slow, for Telegram and for a terminal."""

import time

import click
from rich.console import Console

from bench.rig import report
from lodger.channels.chat.splitting import messages_of
from lodger.channels.cli.drawing import draw
from lodger.channels.markdown.blocks import parse
from tests.rendering.replies import SLOW

MOST_MS = 1000


def cpu_ms(work, text):
    began = time.process_time()
    work(text)
    return round((time.process_time() - began) * 1000)


@click.command(help=__doc__)
def main():
    console = Console(width=80)
    renderers = messages_of, lambda text: draw(parse(text), console, coloured=True)
    parse("warm up")
    times = {name: [cpu_ms(work, text) for work in renderers] for name, text in SLOW.items()}
    figures = {f"{name}, ms (Telegram, terminal)": pair for name, pair in times.items()}
    report(figures, max(map(max, times.values())) <= MOST_MS)


if __name__ == "__main__":
    main()
