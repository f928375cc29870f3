"""The full-text index over `messages.terms`. The database itself keeps it up to date."""

from sqlalchemy import Connection

from lodger.store.terms import stored_terms

# A tsvector may have 1 MiB. Terms beyond that are found only when they are typed whole.
POSTGRES_BEGINNINGS = "array_to_tsvector(string_to_array(rtrim(left(terms, 200000)), ' '))"

_STATEMENTS = {
    "sqlite": (
        "CREATE VIRTUAL TABLE message_index USING fts5(terms, content=messages, "
        "content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
        "CREATE TRIGGER message_indexed AFTER INSERT ON messages BEGIN "
        "INSERT INTO message_index (rowid, terms) VALUES (new.id, new.terms); END",
        "CREATE TRIGGER message_unindexed AFTER DELETE ON messages BEGIN "
        "INSERT INTO message_index (message_index, rowid, terms) "
        "VALUES ('delete', old.id, old.terms); END",
        "INSERT INTO message_index (message_index) VALUES ('rebuild')",
    ),
    "postgresql": (
        "CREATE INDEX message_index ON messages USING gin (string_to_array(terms, ' ')) "
        "WITH (fastupdate = off)",
    ),
}


def create_index(connection: Connection) -> None:
    for statement in _STATEMENTS[connection.dialect.name]:
        connection.exec_driver_sql(statement)


def index_beginnings(connection: Connection) -> None:
    """For half-typed words. SQLite's one index finds those too."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(
            f"CREATE INDEX message_beginnings ON messages USING gin ({POSTGRES_BEGINNINGS}) "
            "WITH (fastupdate = off)"
        )


def message_terms(role: str, text: str, body: str) -> str:
    """The memory tool's results are left out, or each search would find the last one."""
    is_echo = role == "tool" and '"name":"memory"' in body
    return "" if is_echo else " ".join(stored_terms(text))
