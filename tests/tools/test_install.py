import os
import subprocess

import pytest

from lodger.core.errors import LodgerError
from lodger.skills.install import LARGEST_SKILL, MOST_FILES, install
from lodger.skills.library import SkillLibrary
from tests.support import needs
from tests.support.workbench import put


@pytest.fixture
def source(tmp_path):
    for name in ("one", "two"):
        put(tmp_path / f"source/skills/{name}/SKILL.md", "---\ndescription: Count.\n---\nCount.")
    put(tmp_path / "source/skills/one/run.sh", "").chmod(0o755)
    put(tmp_path / "source/skills/bad/SKILL.md", "nothing")
    return tmp_path / "source"


def test_a_folder_of_skills_is_copied_and_a_broken_one_reported(source, tmp_path):
    added, [problem] = install(str(source), tmp_path / "skills")
    assert [skill.name for skill in added] == sorted(os.listdir(tmp_path / "skills"))
    assert "bad/SKILL.md" in problem
    assert SkillLibrary(tmp_path).all()[:2] == added
    assert os.access(tmp_path / "skills/one/run.sh", os.X_OK)


def test_a_skill_is_replaced_only_on_request(source, tmp_path):
    mine = put(tmp_path / "skills/two/notes", "mine")
    with pytest.raises(LodgerError, match="--force"):
        install(str(source), tmp_path / "skills")
    assert os.listdir(tmp_path / "skills") == ["two"]
    install(str(source), tmp_path / "skills", only=["two"], overwrite=True)
    assert os.listdir(mine.parent) == ["SKILL.md"]


def test_a_git_url(source, tmp_path):
    needs("git")
    who = ["-c", "user.name=t", "-c", "user.email=t@t.example", "-c", "commit.gpgsign=false"]
    for words in (["init", "-q"], ["add", "."], [*who, "commit", "-qm", "Add"]):
        subprocess.run(["git", *words], cwd=source, check=True)
    [skill], _ = install(f"file://{source}#skills/two", tmp_path / "skills")
    assert os.listdir(skill.folder) == ["SKILL.md"]
    for url, words in ((f"file://{source}#..", "no folder"), (f"file://{source}x", "Can't clone")):
        with pytest.raises(LodgerError, match=words):
            install(url, tmp_path / "skills")


@pytest.mark.parametrize("fault", ["link", "size", "count"])
def test_a_bad_skill_adds_nothing(source, tmp_path, fault):
    folder = source / "skills/two"
    if fault == "link":
        (folder / "key").symlink_to(put(tmp_path / "private", "x"))
    if fault == "size":
        os.truncate(put(folder / "big", ""), LARGEST_SKILL)
    for number in range(MOST_FILES if fault == "count" else 0):
        os.link(folder / "SKILL.md", folder / str(number))
    with pytest.raises(LodgerError, match="link out" if fault == "link" else "has over"):
        install(str(source), tmp_path / "skills")
    assert not (tmp_path / "skills").exists()
