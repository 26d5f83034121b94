"""Real SQL engines behind one face: each evaluates expressions over an Arrow table."""

import datetime
import decimal
import functools
import os
import sqlite3
import tempfile
from contextlib import closing

import duckdb
import pyarrow as pa
import pyarrow.parquet
import pytest

import samples

DIALECTS = [
    "sqlite",
    "duckdb",
    pytest.param("postgres", marks=pytest.mark.engines),
    pytest.param("spark", marks=pytest.mark.engines),
]


def evaluate(dialect, table, expressions):
    """For each expression, a list of its values in the table's order."""
    table = table.append_column("row_id", pa.array(range(len(table))))
    listed = ",\n".join(f"{expression} AS e{i}" for i, expression in enumerate(expressions))
    run = {"sqlite": _sqlite, "duckdb": _duckdb, "postgres": _postgres, "spark": _spark}[dialect]
    rows = sorted(map(tuple, run(table, f"SELECT row_id, {listed} FROM t")))
    return [list(column) for column in zip(*rows, strict=True)][1:]


@functools.cache
def spark_session():
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        samples.lacking('PySpark is not installed: pip install ".[engines]"')
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # Quicker for short runs.
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": "America/Denver",
        "spark.sql.warehouse.dir": _folder().name,
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


def spark_frame(table):
    session = spark_session()
    durations = any(pa.types.is_duration(field.type) for field in table.schema)
    if durations:  # Parquet has no type for them.
        return session.createDataFrame(table)
    path = os.path.join(tempfile.mkdtemp(dir=_folder().name), "table.parquet")
    pyarrow.parquet.write_table(table, path, coerce_timestamps="us")
    return session.read.parquet(path)


@functools.cache
def _folder():
    return tempfile.TemporaryDirectory()


def _spark(table, query):
    spark_frame(table).createOrReplaceTempView("t")
    return spark_session().sql(query).collect()


def _duckdb(table, query):
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'America/Denver'")
        return connection.register("t", table).execute(query).fetchall()


def _sqlite(table, query):
    as_text = (datetime.date, decimal.Decimal)
    rows = [[str(v) if isinstance(v, as_text) else v for v in row] for row in _rows(table)]
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE t ({', '.join(map(_quoted, table.column_names))})")
        connection.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows[0]))})", rows)
        return connection.execute(query).fetchall()


def _postgres(table, query):
    if not (address := os.environ.get("TREEVIZ_POSTGRES")):
        samples.lacking("No PostgreSQL server is running: .ci/postgres pytest -m engines")
    try:
        import psycopg
    except ImportError:
        samples.lacking('psycopg is not installed: pip install ".[engines]"')
    columns = ", ".join(f"{_quoted(f.name)} {_postgres_type(f.type)}" for f in table.schema)
    with psycopg.connect(address, options="-c timezone=America/Denver") as connection:
        connection.execute(f"CREATE TEMPORARY TABLE t ({columns})")
        with connection.cursor().copy("COPY t FROM STDIN") as copy:
            for row in _rows(table):
                copy.write_row(row)
        return connection.execute(query).fetchall()


def _postgres_type(kind):
    if pa.types.is_timestamp(kind):
        return "timestamptz" if kind.tz else "timestamp"
    names = {"double": "float8", "float": "real", "int": "bigint", "bool": "boolean"}
    names |= {"date": "date", "duration": "interval", "decimal": "numeric"}
    return next((name for start, name in names.items() if str(kind).startswith(start)), "text")


def _rows(table):
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'
