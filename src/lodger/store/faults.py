"""What a database driver says, and what the owner should be told."""

from lodger.core.errors import StorageError


class DamagedError(StorageError):
    """Only a backup helps."""


class PassingError(StorageError):
    """The same write can succeed later."""


class LockedError(PassingError):
    """Another connection is in the way."""


class DiskFullError(PassingError):
    """SQLite can't always tell this from a failing disk."""


class TakenOverError(StorageError):
    """This process was silent for too long, and another now runs its turn."""


DAMAGE = ("malformed", "not a database", "invalid page", "corrupt")
EXPLANATIONS: tuple[tuple[tuple[str, ...], type[StorageError], str], ...] = (
    (("disk is full", "no space left"), DiskFullError, "is out of disk space. Free some"),
    (("disk i/o error",), DiskFullError,
     "is on a full or failing disk. Free some space, or check the disk"),
    (("locked", "lock timeout"), LockedError, "is locked by another program. Close that program"),
    (("readonly", "unable to open"), StorageError,
     "can't be written. Check its folder and permissions"),
    (("read-only", "permission denied"), StorageError,
     "can't be written. Check the rights of lodger's user"),
    (("too many",), PassingError,
     "has no connection left. Stop a worker, or raise max_connections"),
    (("password", "authentication", "pg_hba", "does not exist", "connection option"), StorageError,
     "refused lodger. Check LODGER_DATABASE_URL"),
    (("connect", "shut", "server closed", "resolve", "starting up"), PassingError,
     "can't be reached. Check that PostgreSQL is running"),
)  # fmt: skip


def explain(database: str, error: BaseException) -> StorageError:
    # Lines after PostgreSQL's first may quote the owner's text.
    detail = " ".join(str(error).strip().partition("\n")[0].split())[:200]
    said = detail.lower()
    if any(sign in said for sign in DAMAGE):
        return DamagedError(
            f"The database {database} is damaged. "
            f"Bring back a backup with `lodger restore FILE`. ({detail})"
        )
    for signs, kind, explanation in EXPLANATIONS:
        if any(sign in said for sign in signs):
            return kind(f"The database {database} {explanation}. ({detail})")
    return StorageError(f"The database {database} failed. Run `lodger doctor`. ({detail})")
