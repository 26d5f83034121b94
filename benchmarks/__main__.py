"""Run each benchmark module's `main`, on one thread."""

import importlib
import pkgutil
import sys

from threadpoolctl import threadpool_limits

import benchmarks

names = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name != "__main__"]
for name in sys.argv[1:] or names:
    if main := getattr(importlib.import_module(f"benchmarks.{name}"), "main", None):
        with threadpool_limits(1):
            main()
