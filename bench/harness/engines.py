"""The database engines: how to reach each, and where their SQL differs."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlparse

import apsw
import mariadb
import psycopg

Rows = Sequence[Sequence[Any]]


class Database(ABC):
    """A database at a path or URL, with one connection that opens on first use."""

    engine: str
    divide = "/"
    explain = "EXPLAIN"

    def __init__(self, address: str):
        self.address = address

    @abstractmethod
    def run(self, sql: str) -> Rows: ...

    @abstractmethod
    def prepare(self, sql: str) -> Callable[[], object]:
        """A function that runs the prepared statement and receives its rows, with as little Python as can be."""

    @abstractmethod
    def sibling(self, suffix: str) -> Self:
        """Another database in the same place."""

    @abstractmethod
    def create(self) -> None:
        """Fails if the database exists."""

    @abstractmethod
    def drop(self) -> None: ...

    @abstractmethod
    def timestamp(self, seconds: str) -> str:
        """The value to store for a Unix time."""

    @abstractmethod
    def month(self, column: str) -> str:
        """A value whose text starts with the year and month."""

    def numbers(self, last: int) -> str:
        """The table `n`, whose column `i` counts from 1."""
        return f"(WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < {last}) SELECT i FROM s) n"

    def repeat(self, times: str) -> str:
        """A join that repeats each row up to five times, side by side, and numbers them from 0 as `k`."""
        five = " UNION ALL ".join(f"SELECT {k} AS k" for k in range(5))
        return f"CROSS JOIN ({five}) r WHERE k < {times}"

    def moment(self, iso: str) -> str:
        return f"'{iso}'"

    def contains(self, column: str, word: str) -> str:
        return f"{column} LIKE '%{word}%'"

    def joined(self, text: str) -> str:
        return f"group_concat({text})"

    @cached_property
    def size(self) -> int:
        """The number of tickets."""
        return int(self.run("SELECT max(id) FROM tickets")[0][0])


class Sqlite(Database):
    engine = "SQLite"
    explain = "EXPLAIN QUERY PLAN"

    @cached_property
    def connection(self) -> apsw.Connection:
        connection = apsw.Connection(self.address, flags=apsw.SQLITE_OPEN_READWRITE)
        connection.pragma("mmap_size", 2147418112)
        return connection

    def run(self, sql: str) -> Rows:
        return self.connection.execute(sql).fetchall()

    def prepare(self, sql: str) -> Callable[[], object]:
        # The connection caches statements.
        return lambda: self.run(sql)

    def sibling(self, suffix: str) -> Self:
        return type(self)(f"{self.address}.{suffix}")

    def create(self) -> None:
        Path(self.address).touch(exist_ok=False)

    def drop(self) -> None:
        self.connection.close()
        Path(self.address).unlink()

    def timestamp(self, seconds: str) -> str:
        return f"strftime('%Y-%m-%dT%H:%M:%SZ', {seconds}, 'unixepoch')"

    def month(self, column: str) -> str:
        return f"substr({column}, 1, 7)"


class Server(Database):
    connection: Any
    administration: str

    def __init__(self, address: str):
        super().__init__(address)
        self.url = urlparse(address)
        self.name = self.url.path[1:]
        self.statement_names = (f"bench_{number}" for number in itertools.count())

    def named(self, name: str) -> Self:
        return type(self)(self.url._replace(path=f"/{name}").geturl())

    def sibling(self, suffix: str) -> Self:
        return self.named(f"{self.name}_{suffix}")

    def run(self, sql: str) -> Rows:
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []

    def create(self) -> None:
        self.named(self.administration).run(f"CREATE DATABASE {self.name}")

    def drop(self) -> None:
        self.connection.close()
        self.named(self.administration).run(f"DROP DATABASE {self.name}")


class Postgres(Server):
    engine = "PostgreSQL"
    administration = "postgres"

    @cached_property
    def connection(self) -> psycopg.Connection:
        return psycopg.connect(self.address, autocommit=True, prepare_threshold=None, options="-c TimeZone=UTC")

    def prepare(self, sql: str) -> Callable[[], object]:
        name = next(self.statement_names)
        self.run(f"PREPARE {name} AS {sql}")
        libpq = self.connection.pgconn
        return lambda: libpq.exec_prepared(name.encode(), None)

    def create(self) -> None:
        super().create()
        # As for a busy server on SSDs: no core is free for a second worker.
        for setting in ("jit = off", "random_page_cost = 1.1", "max_parallel_workers_per_gather = 0"):
            self.named(self.administration).run(f"ALTER DATABASE {self.name} SET {setting}")

    def timestamp(self, seconds: str) -> str:
        return f"to_timestamp({seconds})"

    def month(self, column: str) -> str:
        return f"date_trunc('month', {column})"

    def numbers(self, last: int) -> str:
        return f"(SELECT generate_series(1::bigint, {last}) AS i) n"

    def repeat(self, times: str) -> str:
        return f"CROSS JOIN LATERAL generate_series(0, {times} - 1) k"

    def contains(self, column: str, word: str) -> str:
        if word.lower() == word.upper():
            return super().contains(column, word)
        if word.isascii():
            return f"{column} COLLATE \"C\" ILIKE '%{word}%'"
        return f"{column} COLLATE \"C\" ~ '{''.join(f'[{letter}{letter.upper()}]' for letter in word)}'"

    def joined(self, text: str) -> str:
        return f"string_agg({text}, ',')"


class Mysql(Server):
    administration = "mysql"
    divide = "DIV"

    @cached_property
    def connection(self) -> Any:
        return mariadb.connect(
            host=self.url.hostname,
            port=self.url.port or 3306,
            user=unquote(self.url.username or ""),
            password=unquote(self.url.password or ""),
            database=self.name,
            init_command="SET time_zone = '+00:00'",
            autocommit=True,
        )

    @cached_property
    def engine(self) -> str:  # type: ignore[override]
        return "MariaDB" if "MariaDB" in self.run("SELECT version()")[0][0] else "MySQL"

    def prepare(self, sql: str) -> Callable[[], object]:
        # The driver's own prepared cursor prepares a statement without parameters anew each time.
        name, cursor = next(self.statement_names), self.connection.cursor()
        cursor.execute(f"PREPARE {name} FROM '{self.connection.escape_string(sql)}'")

        def execute() -> object:
            cursor.execute(f"EXECUTE {name}")
            return cursor.fetchall()

        return execute

    def timestamp(self, seconds: str) -> str:
        # from_unixtime ends in 2038, before the ten millionth ticket.
        return f"(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL ({seconds}) SECOND)"

    def month(self, column: str) -> str:
        return f"last_day({column})"

    def numbers(self, last: int) -> str:
        return f"(SELECT seq AS i FROM seq_1_to_{last}) n" if self.engine == "MariaDB" else super().numbers(last)

    def repeat(self, times: str) -> str:
        return super().repeat(times).replace("CROSS JOIN", "STRAIGHT_JOIN")

    def moment(self, iso: str) -> str:
        return super().moment(iso.removesuffix("Z"))


def database_at(address: str) -> Database:
    kinds: dict[str, type[Database]] = {"postgres": Postgres, "postgresql": Postgres, "mysql": Mysql, "mariadb": Mysql}
    return kinds.get(urlparse(address).scheme, Sqlite)(address)
