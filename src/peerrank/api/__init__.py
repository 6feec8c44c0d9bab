"""The public functions and result classes: they join readers, estimators and reports."""
