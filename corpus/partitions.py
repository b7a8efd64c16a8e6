#!/usr/bin/env python3
"""Run the queries of docs/partitions.md on a job, and compare them with its summary.

Each host's part is exported by a command of its own, several at a time, into one folder.
The engine, duckdb or pyspark, must be installed for this Python. The job needs a rank 1,
and must have been recorded without --time-every, for which the summary has estimates.
Exits with 1 on a mismatch.
"""

import argparse
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parent.parent / "docs/partitions.md"
TABLES = ["kernels", "calls", "processes"]
EXPORT = ["--to=parquet", "--layout=partitioned", "--output=tables"]

Rows = list[tuple[Any, ...]]
Engine = Callable[[str], Rows]


def blocks(language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL)


def duckdb() -> Engine:
    database = importlib.import_module("duckdb").connect()
    return lambda sql: list(database.execute(sql).fetchall())


def spark() -> Engine:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    builder = importlib.import_module("pyspark.sql").SparkSession.builder
    builder = builder.master("local[*]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.ui.showConsoleProgress", "false")
    for key in ["spark.driver.host", "spark.driver.bindAddress"]:
        builder = builder.config(key, "127.0.0.1")
    session = builder.getOrCreate()
    return lambda sql: [tuple(row) for row in session.sql(sql).collect()]


def columns(rows: list[dict[str, Any]], *keys: str) -> Rows:
    return [tuple(row[key] for key in keys) for row in rows]


def expected(job: dict[str, Any], calls_of_rank_1: Rows) -> list[Rows]:
    """For each query in turn, the first columns of its rows."""
    kernels = job["kernels"]
    spreads = [kernel["ranks"] | {"name": kernel["name"]} for kernel in kernels]
    ranks = [rank for rank in job["job"]["ranks"] if rank["launches"]]
    unwell = [it for it in job["processes"] if it.get("exit_code") != 0]
    return [
        columns(kernels, "name", "launches", "timed", "total_ns"),
        columns(spreads, "name", "min_ns", "median_ns", "max_ns"),
        columns(ranks, "rank", "host", "launches", "kernel_ns"),
        columns(ranks, "rank", "last_kernel_ns"),
        columns(unwell, "rank", "host", "pid", "ending"),
        columns(kernels, "name", "launches"),
        calls_of_rank_1,
    ]


def compare(engine: Engine, wanted: list[Rows]) -> bool:
    all_agree = True
    for number, (sql, rows) in enumerate(zip(blocks("sql"), wanted, strict=True), 1):
        width = len(rows[0]) if rows else None
        found = Counter(row[:width] for row in engine(sql))
        if found == Counter(rows):
            print(f"query {number}: {len(rows)} rows agree")
        else:
            all_agree = False
            print(f"query {number} gives {list(found - Counter(rows))[:3]}")
            print(f"  in place of {list(Counter(rows) - found)[:3]}")
    return all_agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("trace", type=os.path.abspath)
    add("--ndscope", required=True, type=os.path.abspath, metavar="PATH")
    add("--engine", required=True, choices=["duckdb", "spark"])
    add(
        "--tables", type=os.path.abspath, help="an export to use, in place of a new one"
    )
    arguments = parser.parse_args()

    def ndscope(verb: str, *options: str) -> str:
        command = [arguments.ndscope, verb, arguments.trace, *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise SystemExit(result.stderr)
        return result.stdout

    def export(host: dict[str, Any]) -> None:
        ndscope("export", f"--host={host['name']}", *EXPORT)

    summary = json.loads(ndscope("summary", "--json"))
    # The summary has no calls by rank.
    sql = "select name, count(*) as n from calls group by name"
    calls = columns(
        json.loads(ndscope("query", "--rank=1", "--json", sql)), "name", "n"
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        if arguments.tables:
            os.symlink(arguments.tables, "tables")
        else:
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(export, summary["job"]["hosts"]))
        engine = duckdb() if arguments.engine == "duckdb" else spark()
        for table in TABLES:
            engine(blocks(arguments.engine)[0].replace("kernels", table))
        return 0 if compare(engine, expected(summary, calls)) else 1


if __name__ == "__main__":
    sys.exit(main())
