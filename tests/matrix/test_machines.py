"""Processes that take turns with Matrix: `lodger setup` and a server, or several servers."""

import re
import subprocess
from contextlib import aclosing, closing
from types import SimpleNamespace

import pytest

from lodger.channels.chat.incoming import Address
from lodger.channels.chat.markup import Span
from lodger.channels.chat.transport import Outgoing, TransportError
from lodger.channels.matrix.transport import Matrix
from tests.chat.contract import settled
from tests.matrix.person import blocking
from tests.matrix.synapse import PASSWORD
from tests.support import eventually
from tests.support.cluster import Cluster, echo
from tests.support.home import Home
from tests.support.server import Served


@blocking
async def send_without_listening(home, folder, person, text):
    link = SimpleNamespace(settings=home.settings, folder=folder)
    async with aclosing(Matrix(link)) as matrix:
        await matrix.send(Address(person), Outgoing([Span(text)], "key"))


def test_the_server_goes_on_with_the_device_that_setup_made(home, chat):
    setup = home.start("setup", "matrix", stdin=subprocess.PIPE, stderr=subprocess.STDOUT)
    setup.stdin.write(f"{chat.wire.url}\n{chat.bot}\n{PASSWORD}\n")
    setup.stdin.close()
    code = next(found[1] for line in setup.stdout if (found := re.search(r"code (\w{8})\b", line)))
    chat.direct = chat.invite()
    chat.say(code)
    said = setup.stdout.read()
    assert (setup.wait(), "Unclosed" in said) == (0, False), said
    chat.say("hi")
    with Served(home):
        paired, reply = chat.wait_for(2)
    assert (paired.startswith("Paired."), reply) == (True, "Hello.")
    assert len(chat.ana.devices_of(chat.bot)) == 1


def test_another_server_sends_as_a_device_of_its_own(home, chat, server, tmp_path):
    with pytest.raises(TransportError, match="Another lodger process"):
        send_without_listening(home, home.path / "matrix", chat.owner, "never")
    send_without_listening(home, tmp_path, chat.owner, "from the other one")
    chat.say("hi")
    assert chat.wait_for(2) == ["from the other one", "Re: hi"]
    assert len(chat.ana.devices_of(chat.bot)) == 2


def test_another_server_takes_over_where_the_first_died(home, model, chat, postgres_url, tmp_path):
    model.play(echo)
    chat.configure(home)
    with Cluster(home, postgres_url) as cluster, closing(Home(tmp_path / "second")) as second:
        cluster.add_worker()
        chat.meet(cluster.server)
        plain_room = chat.invite(encrypted=False)
        chat.say("one")
        chat.wait_for(1)
        settled(cluster.server)
        cluster.server.kill()
        chat.say("for a device that is gone")
        chat.ana.say(plain_room, "meanwhile")
        second.env = home.env | {"LODGER_HOME": str(second.path)}
        with Served(second):
            assert chat.wait_for(1, plain_room) == ["Heard meanwhile."]
            chat.say("two")
            eventually(lambda: "Heard two." in chat.texts())
    first, apology, last = chat.texts()
    assert (first, "can't decrypt" in apology, last) == ("Heard one.", True, "Heard two.")
