"""Where the members' stores and files lie, whether or not they are still members."""

import re
from pathlib import Path
from urllib.parse import quote

from lodger.config import PEOPLE_FOLDER, SHARED_FOLDER
from lodger.store import schema
from lodger.store.database import Database

PEOPLE, SHARED, DATABASE = PEOPLE_FOLDER, SHARED_FOLDER, "lodger.db"


def is_person_id(name: str) -> bool:
    return name != SHARED and bool(re.fullmatch(r"[a-z0-9_]{1,40}", name))


def with_folders(home: Path) -> list[str]:
    found = (path.name for path in (home / PEOPLE).glob("*") if path.is_dir())
    return sorted(filter(is_person_id, found))


def with_store_files(home: Path) -> list[str]:
    return [name for name in with_folders(home) if (home / PEOPLE / name / DATABASE).is_file()]


def with_stores(home: Path, owners: Database) -> list[str]:
    return with_store_files(home) if owners.is_sqlite else schema.people_with_schemas(owners)


def database_of(person: str, home: Path, owners: Database) -> Database:
    if owners.is_sqlite:
        return Database(f"sqlite:///{quote(str(home / PEOPLE / person / DATABASE))}", person)
    return Database(owners.url.render_as_string(hide_password=False), person)
