"""What a database driver says, and what the owner should be told."""

from lodger.core.errors import StorageError


class DamagedError(StorageError):
    """Only a backup helps."""


class TakenOverError(StorageError):
    """This process was silent for too long, and another now runs its turn."""


DAMAGE = ("malformed", "not a database", "invalid page", "corrupt")
EXPLANATIONS = (
    (("disk is full", "no space left"), "is out of disk space. Free some"),
    (("disk i/o error",), "is on a full or failing disk. Free some space, or check the disk"),
    (("locked", "lock timeout"), "is locked by another program. Close that program"),
    (("readonly", "unable to open"), "can't be written. Check its folder and permissions"),
    (("read-only", "permission denied"), "can't be written. Check the rights of lodger's user"),
    (("too many",), "has no connection left. Stop a worker, or raise max_connections"),
    (("password", "authentication", "pg_hba", "does not exist", "connection option"),
     "refused lodger. Check LODGER_DATABASE_URL"),
    (("connect", "shut", "server closed", "resolve"),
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
    matches = (say for signs, say in EXPLANATIONS if any(sign in said for sign in signs))
    explanation = next(matches, "failed. Run `lodger doctor`")
    return StorageError(f"The database {database} {explanation}. ({detail})")
