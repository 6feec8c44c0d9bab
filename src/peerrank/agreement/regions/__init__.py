"""Agreement on boxes and segments. `kinds/regions.py` puts these parts together.

`matches` pairs two answers' regions by their overlap, `statistics` turns the pairs into coefficients, and `consensus`
groups them into the things that the raters marked. `support` says which options of `agree` apply to regions.
"""
