"""Loads the help desk. Its rows come from integer arithmetic alone, so every engine gets the same ones.

Each customer has 100 tickets, scattered over the table. Of the tickets, 10% are open, 10% pending, 30% solved and
50% closed. Each has 0 to 5 tags and 0 to 4 comments, and is a minute later than the one before.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from .engines import Database, Mysql, Postgres, Sqlite, database_at

EPOCH = 1704067200
SUBJECTS = [
    "Unable to sign in",
    "Invoice total is wrong",
    "Export never finishes",
    "Password reset email missing",
    "Request for a refund",
    "Dashboard loads slowly",
    "Cannot add a team member",
    "Question about the API limits",
]
TYPES = {
    Sqlite: {"id": "INTEGER", "text": "TEXT", "time": "DATETIME"},
    Postgres: {"id": "bigint", "text": "text", "time": "timestamptz"},
    Mysql: {"id": "bigint", "text": "varchar(100)", "time": "datetime"},
}
VIEW = """CREATE VIEW open_tickets AS SELECT t.id, t.case_number, t.subject, t.priority, c.name AS customer_name
    FROM tickets t JOIN customers c ON c.id = t.customer_id WHERE t.status = 'open'"""


@dataclass
class Table:
    name: str
    columns: str
    rows: str
    key: str = "id"
    unique: list[str] = field(default_factory=list)
    indexes: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)

    def foreign_keys(self) -> list[str]:
        return [f"FOREIGN KEY ({column}) REFERENCES {target} (id)" for column, target in self.links.items()]


def tables(db: Database, size: int) -> list[Table]:
    """Largest first."""
    by, customers = db.divide, size // 100
    subjects = " ".join(f"WHEN {number} THEN '{subject}'" for number, subject in enumerate(SUBJECTS))
    person = "id {id} NOT NULL, name {text} NOT NULL, email {text} NOT NULL"
    return [
        Table(
            "comments",
            "id {id} NOT NULL, ticket_id {id} NOT NULL, author_id {id} NOT NULL, body {text} NOT NULL, "
            "created_at {time} NOT NULL",
            f"""SELECT (i - 1) * 4 + k + 1, i, (i * 31 + k * 17) % 200 + 1, concat('Comment ', k + 1, ' on ticket ', i),
                {db.timestamp(f"{EPOCH} + i * 60 + (k + 1) * 600")}
                FROM {db.numbers(size)} {db.repeat("i * 69621 % 2147483647 % 5")}""",
            indexes=["ticket_id", "author_id"],
            links={"ticket_id": "tickets", "author_id": "users"},
        ),
        Table(
            "tickets",
            "id {id} NOT NULL, case_number {text} NOT NULL, subject {text} NOT NULL, status {text} NOT NULL, "
            "priority INTEGER NOT NULL, customer_id {id} NOT NULL, assignee_id {id}, created_at {time} NOT NULL, "
            "amount NUMERIC(12,2) NOT NULL",
            f"""SELECT i, concat('CASE-', 1000000 + i), concat(CASE h % 8 {subjects} END, ' #', i),
                CASE WHEN h {by} 8 % 10 = 0 THEN 'open' WHEN h {by} 8 % 10 = 1 THEN 'pending'
                    WHEN h {by} 8 % 10 < 5 THEN 'solved' ELSE 'closed' END,
                h {by} 80 % 4 + 1, i * 7919 % {customers} + 1,
                CASE WHEN h {by} 320 % 10 = 0 THEN NULL ELSE h {by} 3200 % 200 + 1 END,
                {db.timestamp(f"{EPOCH} + i * 60")}, (h % 1000000) / 100.0
                FROM (SELECT i, i * 2654435761 % 4294967291 AS h FROM {db.numbers(size)}) hashed""",
            unique=["case_number"],
            indexes=["customer_id", "assignee_id", "status, id"],
            links={"customer_id": "customers", "assignee_id": "users"},
        ),
        Table(
            "ticket_tags",
            "ticket_id {id} NOT NULL, tag_id {id} NOT NULL",
            f"SELECT i, (i * 13 + k * 7) % 50 + 1 FROM {db.numbers(size)} {db.repeat('i * 48271 % 2147483647 % 6')}",
            key="ticket_id, tag_id",
            indexes=["tag_id"],
            links={"ticket_id": "tickets", "tag_id": "tags"},
        ),
        Table(
            "customers",
            person,
            f"SELECT i, concat('Customer ', i), concat('customer', i, '@example.test') FROM {db.numbers(customers)}",
        ),
        Table(
            "users",
            person,
            f"SELECT i, concat('Agent ', i), concat('agent', i, '@example.test') FROM {db.numbers(200)}",
        ),
        Table("tags", "id {id} NOT NULL, name {text} NOT NULL", f"SELECT i, concat('Tag ', i) FROM {db.numbers(50)}"),
        Table(
            "saved_views",
            "id {id} NOT NULL, name {text} NOT NULL, shown {text} NOT NULL, sort {text} NOT NULL",
            "SELECT 1, 'Newest', 'subject,status', '-id'",
        ),
    ]


def statements(db: Database, table: Table) -> list[str]:
    """They build the table, with each index made after the rows where the engine allows it."""
    name, key = table.name, f"PRIMARY KEY ({table.key})"
    columns = table.columns.format_map(TYPES[type(db)])
    insert = f"INSERT INTO {name} {table.rows}"
    indexes = [
        f"CREATE {kind} {name}_{indexed.replace(', ', '_')} ON {name} ({indexed})"
        for kind, group in (("UNIQUE INDEX", table.unique), ("INDEX", table.indexes))
        for indexed in group
    ]
    if isinstance(db, Postgres):
        create = f"CREATE UNLOGGED TABLE {name} ({columns}) WITH (autovacuum_enabled = false)"
        return [create, insert, f"ALTER TABLE {name} ADD {key}", *indexes]
    if isinstance(db, Mysql):
        # The flush leaves no pages to be written during a benchmark.
        settle = [f"ANALYZE TABLE {name}", f"FLUSH TABLES {name} FOR EXPORT", "UNLOCK TABLES"]
        return [f"CREATE TABLE {name} ({columns}, {key})", insert, *indexes, *settle]
    clustered = "" if table.key == "id" else " WITHOUT ROWID"
    create = f"CREATE TABLE {name} ({', '.join([columns, key, *table.foreign_keys()])}){clustered}"
    return [create, insert, *indexes, f"ANALYZE {name}"]


def hurried(address: str) -> Database:
    """A connection of its own, set up for loading."""
    db = database_at(address)
    mysql = "SET foreign_key_checks = 0, unique_checks = 0, "
    settings = {
        "SQLite": "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; "
        "PRAGMA threads = 2",
        "PostgreSQL": "SET maintenance_work_mem = '1GB'",
        "MariaDB": mysql + "join_cache_level = 0",
        "MySQL": mysql + "optimizer_switch = 'block_nested_loop=off', cte_max_recursion_depth = 4294967295, "
        "innodb_ddl_buffer_size = 536870912",
    }
    db.run(settings[db.engine])
    return db


def load(db: Database, size: int) -> None:
    def build(table: Table) -> None:
        session = hurried(db.address)
        for sql in statements(session, table):
            session.run(sql)

    db.create()
    schema = tables(db, size)
    with ThreadPoolExecutor(1 if isinstance(db, Sqlite) else 3) as pool:
        list(pool.map(build, schema))
    session = hurried(db.address)
    if isinstance(db, Postgres):
        # Not sooner: while another table loads, no page can be marked as visible to all, for index-only scans.
        session.run("VACUUM (FREEZE, ANALYZE)")
    for table in schema:
        if table.links and not isinstance(db, Sqlite):
            session.run(f"ALTER TABLE {table.name} ADD {', ADD '.join(table.foreign_keys())}")
    session.run(VIEW)
    os.sync()
