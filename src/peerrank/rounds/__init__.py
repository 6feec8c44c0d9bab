"""`round` collects reviews: it deals the work, keeps the answers, and serves the pages of reviewers and staff.

Start at `api.py`, where each step of the command is a method of `Round`. Nothing is stored but what happened:

- `records.py` defines the people, pieces and reviews. `state.py` builds them up from events, which `store.py` keeps.
- `start.py` makes a round, with the work that `intake/` finds and `pieces.py` files away.
- `reviewing.py` has what a reviewer can do, and `adjusting.py` what staff can. Both check a request, and add events.
- `shares.py` says how many reviews each person owes, and `dealing.py` which work they get.
- `review_table.py` writes the answers as a table, which `fitting.py` hands to `grade`.
- `releasing.py` fixes the grades, and `exporting.py` writes the files.
- `standing.py` lists where the round stands, `report.py` says so in words, and `result.py` gathers both.
- `site/` is the server, with the pages.
"""
