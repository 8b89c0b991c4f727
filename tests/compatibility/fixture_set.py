"""What the maker of the fixtures and their tests share."""

import hashlib
import json
import re
from pathlib import Path

from harness import ROOT, query

FIXTURES = Path(__file__).parent / "fixtures"

# The tables and views that people query.
DOCUMENTED = ["episodes", "frames", "events", "captures", "actor_frames", "influences", "assets"]
OF_STUDIES = ["studies", "participants"]


def defined(path, name):
    return int(re.search(rf"#define {name} (\d+)", (ROOT / path).read_text())[1])


def current_versions():
    return {
        "store": (ROOT / "common/store/migrations.sql").read_text().count("-- name: format_"),
        "bundle": defined("common/archive/bundle_file.h", "BUNDLE_VERSION"),
        "protocol": defined("proto/wire/limits.h", "PROTOCOL_VERSION"),
        "sim": defined("common/model/versions.h", "SIM_VERSION"),
    }


def folder_for(versions):
    return FIXTURES / "-".join(f"{name}{number}" for name, number in versions.items())


def summarise(store, table, columns=None):
    """Stands for all that the columns hold, in any order of rows."""
    if not columns:
        names = query(store, "SELECT name FROM pragma_table_info(?)", table)
        columns = [row["name"] for row in names if row["name"] != "episode_key"]
    rows = query(store, f"SELECT {', '.join(columns)} FROM {table}")
    lines = sorted(json.dumps(list(row.values()), default=bytes.hex) for row in rows)
    digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    return {"columns": columns, "rows": len(rows), "sha256": digest}
