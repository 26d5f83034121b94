"""Pipelines: a model's splits, taken back through the steps in front of it to the user's columns.

`steps` follows each column through the pipeline, and `transformers` says what each step does to
its values, in the terms of `tracks`. `features` makes the user's schema of that, and `undoing`
rewrites the splits for it.
"""

from treeviz.readers.pipelines.reading import read_pipeline

__all__ = ["read_pipeline"]
