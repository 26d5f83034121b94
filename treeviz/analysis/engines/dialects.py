"""What differs between SQL engines: quoting, literals, and how a column becomes a float64."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import exp


@dataclass(frozen=True)
class Dialect:
    """Standard SQL, unless an entry of `DIALECTS` says otherwise."""

    name: str
    sqlglot: str
    """The name by which sqlglot knows it."""
    readers: Mapping[str, str]
    """For each kind of column, what turns `{0}` into its number (see `Feature`), or its text."""
    nan: str | None = "CAST('NaN' AS DOUBLE)"
    """In each engine that has a NaN, it equals itself and is greater than any number."""
    greatest: str = "GREATEST"
    least: str = "LEAST"
    most_nesting: int = 30
    """The deepest CASE within CASE that is written."""
    folds_case: bool = True
    """Whether two quoted names that differ only in case mean the same column."""
    has_decimal_literals: bool = False
    """Whether even `1e0` is a decimal, until it is cast or meets a float64."""

    def identifier(self, name: str) -> str:
        return exp.to_identifier(_without_nul(name), quoted=True).sql(self.sqlglot)

    def text(self, text: str) -> str:
        return exp.Literal.string(_without_nul(text)).sql(self.sqlglot)

    def number(self, value: float) -> str:
        """A literal for this very float64. Without an exponent it would be read as a decimal."""
        if math.isinf(value):
            return self.read("number", self.text("-Infinity" if value < 0 else "Infinity"))
        digits = repr(value)
        return digits if "e" in digits else f"{digits.removesuffix('.0')}e0"

    def read(self, kind: str, column: str) -> str:
        if kind not in self.readers:
            raise ValueError(
                f"The column {column} holds {kind}s, which {self.name} has no type for. "
                "Fit the model on a number of seconds instead."
            )
        return self.readers[kind].format(column)


class _SQLite(Dialect):
    def identifier(self, name: str) -> str:
        # A name in double quotes that matches no column would silently be taken for a string.
        return exp.to_identifier(_without_nul(name), quoted=True).sql("mysql")

    def number(self, value: float) -> str:
        if math.isinf(value):
            return "-9e999" if value < 0 else "9e999"
        # SQLite's parser is not correctly rounded: it needs spare digits, and fails near 1e-300.
        if 0 < abs(value) < 2.0**-800:
            return f"({self.number(value * 2.0**400)} * {self.number(2.0**-400)})"
        digits = f"{value:.18g}"
        return digits if "e" in digits or "." in digits else f"{digits}.0"


class _Spark(Dialect):
    """Spark fills in `${variable}` all over a query before it parses it, even within quotes."""

    def identifier(self, name: str) -> str:
        if "${" in name:
            raise ValueError(
                f"Spark would take the column name {name!r} for a variable. Rename the column, "
                "and pass its new name in feature_names=."
            )
        return super().identifier(name)

    def text(self, text: str) -> str:
        return super().text(text).replace("${", r"$\{")


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}. Clean that text first.")
    return text


_DOUBLE = "CAST({0} AS DOUBLE)"
_MICROSECONDS = "CAST(CAST({0} AS TIMESTAMP) AS BIGINT)"
# SQLite keeps dates as text, and its functions stop at milliseconds, so the fraction is read apart.
_FRACTION = "CAST('0' || SUBSTR({0}, 20) AS REAL)"
_FROM_ISO = (
    f"(ROUND((JULIANDAY({{0}}) - 2440587.5) * 86400 - {_FRACTION}) * 1e6"
    f" + ROUND({_FRACTION} * 1e6))"
)

DIALECTS = {
    "sqlite": _SQLite(
        "SQLite",
        "sqlite",
        {
            **dict.fromkeys(("number", "bool"), "CAST({0} AS REAL)"),
            **dict.fromkeys(("date", "zoned date"), _FROM_ISO),
            "text": "CAST({0} AS TEXT)",
        },
        nan=None,
        greatest="MAX",
        least="MIN",
        # Before 3.46 the parser's stack holds 18 levels. The rest is left to the query around it.
        most_nesting=7,
    ),
    "duckdb": Dialect(
        "DuckDB",
        "duckdb",
        {
            **dict.fromkeys(("number", "bool"), _DOUBLE),
            "date": "EPOCH_US(CAST({0} AS TIMESTAMP))",
            "zoned date": "EPOCH_US(CAST({0} AS TIMESTAMPTZ))",
            "duration": "EPOCH_US({0})",
            "text": "CAST({0} AS TEXT)",
        },
    ),
    "postgres": Dialect(
        "PostgreSQL",
        "postgres",
        {
            "number": "CAST({0} AS FLOAT8)",
            "bool": "CAST({0} AS INTEGER)",
            **dict.fromkeys(("date", "zoned date", "duration"), "EXTRACT(EPOCH FROM {0}) * 1e6"),
            "text": "CAST({0} AS TEXT)",
        },
        nan="CAST('NaN' AS FLOAT8)",
        has_decimal_literals=True,
        folds_case=False,
    ),
    "spark": _Spark(
        "Spark",
        "spark",
        {
            **dict.fromkeys(("number", "bool"), _DOUBLE),
            "date": (
                "TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST({0} AS TIMESTAMP_NTZ))"
            ),
            "zoned date": "UNIX_MICROS({0})",
            "duration": "CAST(CAST({0} AS INTERVAL SECOND) AS DECIMAL(20, 6)) * 1000000",
            "text": "CAST({0} AS STRING)",
        },
    ),
}

POLARS = Dialect(
    "Polars",
    "postgres",
    {
        **dict.fromkeys(("number", "bool"), _DOUBLE),
        **dict.fromkeys(("date", "zoned date"), _MICROSECONDS),
        "duration": "CAST(CAST({0} AS INTERVAL) AS BIGINT)",
        "text": "CAST({0} AS TEXT)",
    },
    folds_case=False,
)
"""For lazy tables only: it lacks functions that ensembles need."""
