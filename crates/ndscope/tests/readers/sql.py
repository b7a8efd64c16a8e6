"""sql.py MODULE DATABASE SQL…: prints a JSON list with each statement's rows.

MODULE is duckdb or sqlite3.
"""

import importlib
import json
import sys

module, path, *statements = sys.argv[1:]
database = importlib.import_module(module).connect(path)
print(json.dumps([database.execute(sql).fetchall() for sql in statements]))
