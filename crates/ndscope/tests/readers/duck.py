"""duck.py SQL…: prints a JSON list with each statement's rows, as DuckDB gives them."""

import json
import sys

import duckdb  # type: ignore[import-not-found]

database = duckdb.connect(config={"autoinstall_known_extensions": False})
print(json.dumps([database.execute(sql).fetchall() for sql in sys.argv[1:]]))
