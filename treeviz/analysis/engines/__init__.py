"""Trees in the terms of other engines: SQL that routes rows, and totals of lazy tables."""
