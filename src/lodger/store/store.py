"""One open database, with its queries grouped by subject."""

import time
from urllib.parse import quote

from lodger.config import Settings
from lodger.core.ports import Clock
from lodger.core.secrets import Redactor
from lodger.store import schema
from lodger.store.approvals import Approvals, Rules
from lodger.store.commands import SentCommands
from lodger.store.conversations import Conversations
from lodger.store.database import Database
from lodger.store.facts import Facts
from lodger.store.forgotten import Forgotten
from lodger.store.half_restored import check_not_half_restored
from lodger.store.history import ChangeHistory, RecordedSchedules
from lodger.store.hooks import Hooks
from lodger.store.inbox import InboxItems
from lodger.store.outbox import Parcels
from lodger.store.people import People
from lodger.store.records import Archive, Records
from lodger.store.schedules import Firings
from lodger.store.search import Search
from lodger.store.sent_files import SentFiles
from lodger.store.sightings import Sightings
from lodger.store.state import StoredState
from lodger.store.subscriptions import PushSubscriptions
from lodger.store.turns import Turns
from lodger.store.versions import Versions

DATABASE_FILE = "lodger.db"


def database_for(settings: Settings) -> Database:
    return Database(
        settings.database_url or f"sqlite:///{quote(str(settings.home / DATABASE_FILE))}",
        settings.member.id if settings.member else "",
    )


class Store:
    def __init__(self, settings: Settings, redact: Redactor, clock: Clock = time.time) -> None:
        check_not_half_restored(settings.home)
        self.db = db = database_for(settings)
        schema.prepare(db, backups=settings.home / "backups")
        self.clock, self.redact = clock, redact
        self.transaction = db.transaction
        self.conversations = Conversations(db, clock)
        self.turns = Turns(db, clock)
        self.commands = SentCommands(db, clock)
        self.versions = Versions(db, self.conversations)
        self.records = Records(db)
        self.archive = Archive(db, settings.archive_steps, redact)
        self.approvals = Approvals(db, clock)
        self.rules = Rules(db, clock)
        self.parcels = Parcels(db)
        self.state = StoredState(db)
        self.people = People(db, self.state, clock)
        forgotten = Forgotten(self.state)
        self.history = ChangeHistory(db, clock, settings.undo_days)
        self.facts = Facts(db, clock, redact, forgotten, self.history.note_fact)
        self.search = Search(db, forgotten, clock)
        self.schedules = RecordedSchedules(db, self.history)
        self.firings = Firings(db)
        self.sightings = Sightings(db)
        self.hooks = Hooks(db)
        self.inbox = InboxItems(db, clock)
        self.subscriptions = PushSubscriptions(db, self.state)
        self.sent_files = SentFiles(db, settings.sent_mib)

    def close(self) -> None:
        self.db.close()
