"""Why a model predicts what it does: for one row, and for an ensemble as a whole."""
