import re
from pathlib import Path

import pytest
from msgspec import structs

from lodger.channels.cli.main import COMMANDS
from lodger.config import Settings
from lodger.service import commands

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def test_every_setting_and_command_is_in_the_manual():
    settings = (ROOT / "docs/configuration.md").read_text()
    names = [f.name.upper() for f in structs.fields(Settings) if f.name not in ("env", "member")]
    assert [name for name in names if not re.search(rf"[`_]{name}`", settings)] == []
    assert [name for name in COMMANDS if not re.search(rf"(lodger |`){name}\b", MANUAL)] == []
    assert [name for name in commands.COMMANDS if f"/{name}" not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
