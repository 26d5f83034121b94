"""The user's rows in the form that a fitted scikit-learn object expects."""

from typing import Any

from treeviz.core.tables import Table


def as_fitted(model: Any, X: Any) -> Any:
    return Table(X).data
