"""A member's settings. They get only what is named here, so a new setting is the owner's alone."""

import os
from pathlib import Path

from lodger.config import PEOPLE_FOLDER, SHARED_FOLDER, Membership, Settings
from lodger.store.people import Person
from lodger.tools.closed import closed_paths

INHERITED = (
    *("model", "fallback_model", "vision_model", "num_ctx", "model_timeout", "model_slots"),
    *("tool_mode", "temperature", "think", "embedding_model", "reply_format"),
    *("max_steps", "max_handoffs", "approval_timeout", "offline"),
    *("sandbox", "exec_timeout", "exec_memory", "exec_processes"),
    *("whisper_model", "piper_voice", "archive_steps", "undo_days", "undo_mib", "sent_mib"),
)
INHERITED_VARIABLES = (
    *("PATH", "HOME", "LANG", "LC_ALL", "XDG_CACHE_HOME", "SSL_CERT_FILE"),
    *("HF_HOME", "HF_HUB_OFFLINE", "HF_ENDPOINT"),
)


def home_of(owner: Settings, person: Person) -> Path:
    return Path(os.path.realpath(owner.home / PEOPLE_FOLDER), person.id)


def member_settings(owner: Settings, person: Person) -> Settings:
    """Also makes their home, their workspace and the shared folder, if those are missing."""
    home = home_of(owner, person)
    for folder in (home.parent, home.parent / SHARED_FOLDER, home, home / "workspace"):
        folder.mkdir(mode=0o700, exist_ok=True)
    calendars = [Path(place) for place in owner.calendars if "://" not in place]
    private = (owner.home, owner.workspace, *closed_paths(owner), *calendars)
    return Settings(
        home=home,
        workspace=home / "workspace",
        env={name: owner.env[name] for name in INHERITED_VARIABLES if name in owner.env},
        member=Membership(person.id, person.name, private),
        timezone=person.timezone or owner.timezone,
        notify=person.notify,
        database_url=owner.database_url if owner.database_url.startswith("postgres") else "",
        **{name: getattr(owner, name) for name in INHERITED},
    )
