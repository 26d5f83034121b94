"""What the readers say when they cannot reproduce a model. They never guess."""

import sys

_LIBRARIES = {
    "scikit-learn": ("sklearn", "1.6 to 1.10"),
    "XGBoost": ("xgboost", "3.2 to 3.4"),
    "LightGBM": ("lightgbm", "4"),
}


def unknown(what: str, library: str) -> ValueError:
    """A model holds something that no known version of its library writes."""
    module, known = _LIBRARIES[library]
    return ValueError(
        f"This model has {what}, which treeviz does not know, under {library} "
        f"{sys.modules[module].__version__}. Refit it with {library} {known}, or update treeviz."
    )


def not_fitted(model: object) -> ValueError:
    return ValueError(f"This {type(model).__name__} is not fitted yet. Call its fit method first.")
