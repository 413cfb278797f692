"""A schema of 400 tables. It is made beside the help desk, and dropped afterwards."""

from argparse import Namespace
from collections.abc import Iterator

from ..clients import Putlog, checked
from ..engines import Database
from ..helpdesk import EPOCH, TYPES
from ..report import Cells, figure, side_by_side
from ..settings import LIMITS, config_file
from ..timing import race_named
from .launch import first_answer

TABLES = 400
COLUMNS = (
    "id {id} NOT NULL PRIMARY KEY, name {text} NOT NULL, status {text}, note {text}, position INTEGER, "
    "amount NUMERIC(12,2), created_at {time}, updated_at {time}, parent_id {id}"
)


def fill(db: Database) -> None:
    """The tables form a tree, each with a foreign key to its parent. Each has 20 rows."""
    columns, time = COLUMNS.format_map(TYPES[type(db)]), db.timestamp(f"{EPOCH} + i")
    for number in range(TABLES):
        name, parent = f"area{number}_items", f"area{number // 4}_items"
        db.run(f"CREATE TABLE {name} ({columns}, FOREIGN KEY (parent_id) REFERENCES {parent} (id))")
        db.run(f"CREATE INDEX {name}_parent_id ON {name} (parent_id)")
        values = f"i, concat('Item ', i), 'new', NULL, i, i, {time}, {time}, i"
        db.run(f"INSERT INTO {name} SELECT {values} FROM {db.numbers(20)}")


def measure(db: Database, seconds: float) -> dict[str, float]:
    resource = {"resource": "area77_items"}
    show = ("show_record", resource | {"id": 4})
    times = {
        "Launch to the first answer, with no configuration": first_answer(
            Putlog(db.address, None), *show, over_http=True
        )
    }
    # Lifting the limit on calls takes a configuration, which must then list the resources.
    resources: dict[str, object] = {f"area{number}_items": {} for number in range(TABLES)}
    config = {"limits": LIMITS, "defaults": {"expose": "all"}, "resources": resources}
    with (
        Putlog(db.address, config_file(config | {"layout": "compact"})).stdio() as compact,
        Putlog(db.address, config_file(config)).stdio() as full,
    ):
        sends = {
            "`tools/list`, compact layout": compact.request("tools/list", {}),
            "`tools/list`, full layout": full.request("tools/list", {}),
            "`describe_resources`, a search": compact.call("describe_resources", {"search": "area77"}),
            "`show_record`": compact.call(*show),
            "`list_records`": compact.call("list_records", resource),
            "A resource's own list tool": full.call("list_area77_items", {}),
        }
        return times | race_named({name: checked(send) for name, send in sends.items()}, seconds)


def results(beside: Database, seconds: float) -> Iterator[tuple[str, Cells]]:
    db = beside.sibling("wide")
    db.create()
    try:
        fill(db)
        yield from ((name, {db.engine: figure(time)}) for name, time in measure(db, seconds).items())
    finally:
        db.drop()


def run(databases: list[Database], options: Namespace) -> None:
    side_by_side(f"Milliseconds with {TABLES} tables.", "", (results(db, options.seconds) for db in databases))
