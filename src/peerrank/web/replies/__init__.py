"""The structure of each route's JSON reply, as pydantic models from which `openapi` makes schemas.

No reply passes through these models, since a result writes its own JSON. `tests/web/test_openapi.py` keeps the two
alike: it fails on a key or a column that is sent but not declared here, and on one that is declared but never sent.
"""
