"""Random file tools and commands are undone, with kills between, byte for byte."""

import os
import random
import shlex

import pytest

from tests.support import needs
from tests.undo.killing import run_until
from tests.undo.turns import picture, script, sh, write

NAMES = ["a", "b.txt", "d", "d/e", "d/e/f.log", "d/.git", "d/.git/HEAD", "sp ace", "-n", "é/ü"]
ODD = ["$'new\\nline'", "$'bad\\xffbyte'", "'*'", "d/$'tab\\t'"]
TURNS = 4


def furnish(home):
    for name in ("a", "b.txt", "d/e/f.log", "d/.git/HEAD", "é/ü"):
        home.write(name, f"first {name}\n")
    home.write(".gitignore", "*.log\n")
    home.write("../../outside/precious", "not lodger's")
    (home.workspace / "d/empty").mkdir(mode=0o750)
    (home.workspace / "b.txt").chmod(0o755)
    (home.workspace / "sp ace").symlink_to("d/e")
    os.mkfifo(home.workspace / "d/pipe")


def random_command(rng, outside):
    x, y = (rng.choice([*(shlex.quote(f"./{name}") for name in NAMES), *ODD]) for _ in "xy")
    data = rng.randbytes(6).hex()
    return rng.choice(
        [
            f"echo {data} > {x}",
            f"echo {data} >> {x}",
            f"printf '\\0\\377{data}' > {x}",
            f"rm -rf {x}",
            f"rm -rf {x}; mkdir -p {x}/in; echo {data} > {x}/in/it",
            f"rm -rf {x}; echo {data} > {x}",
            f"rm -rf {x}; ln -s {outside} {x}",
            f"ln -sfn {y} {x}",
            f"ln {y} {x}",
            f"mv -T {x} {y}",
            f"cp -aT {x} {y}",
            f"chmod {rng.choice(['700', '755', '555'])} {x}",
            f"touch -r {x} /tmp/t; sed -i s/first/FIRST/ {x}; touch -r /tmp/t {x}",
            "rm -rf ./* .gitignore",
        ]
    )


def random_call(rng, home):
    x, y = rng.sample(NAMES, 2)
    if rng.random() < 0.5:
        commands = (random_command(rng, home.path.parent / "outside") for _ in range(3))
        return sh("; ".join(commands))
    return rng.choice(
        [
            write(x, rng.randbytes(9).hex()),
            ("edit_file", {"path": x, "new": rng.randbytes(4).hex()}),
            ("move_file", {"path": x, "to": y, "copy": rng.random() < 0.3}),
            ("delete_file", {"path": x}),
        ]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("UNDO_SEEDS", 4))))
def test_any_turns_are_taken_back_whenever_lodger_is_killed(home, model, seed):
    needs("bwrap")
    rng = random.Random(seed)
    home.set(tool_mode="native")
    furnish(home)
    pictures, kills = [picture(home.workspace)], 0

    for number in range(TURNS):
        model.play(script(*(random_call(rng, home) for _ in range(rng.randint(1, 4)))))
        kills += run_until(
            rng.randrange(150), home, "ask", "-y", "--session", f"s{number}", "Go on."
        )
        pictures.append(picture(home.workspace))

    outside = picture(home.path.parent / "outside")
    for number in reversed(range(TURNS)):
        undo = ("undo", "--session", f"s{number}")
        step = rng.randrange(12)
        while run_until(step, home, *undo):
            kills, step = kills + 1, step + rng.randrange(1, 25)
        assert without_drafts(picture(home.workspace)) == without_drafts(pictures[number]), number
    assert kills >= TURNS
    assert picture(home.workspace) == pictures[0]
    assert any(each != pictures[0] for each in pictures)
    assert picture(home.path.parent / "outside") == outside


def without_drafts(found):
    """A killed write leaves its draft until lodger next looks."""
    return {path: entry for path, entry in found.items() if not path.endswith(".tmp")}
