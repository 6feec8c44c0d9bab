"""The server of a round. Reviewers' pages lie behind `/r/SECRET/`, and the staff's behind `/staff/SECRET/`.

`server.py` starts everything. `reviewer.py` and `staff.py` hold the routes of the two pages in `assets/`, `gate.py`
admits a request by its link, `showing.py` shows the work, and `background.py` keeps the fits out of the requests' way.
"""
