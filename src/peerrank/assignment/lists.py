"""Make each reviewer's list of work, ready for a mail merge.

A row goes to its reviewer as it is. So it names the work only by the plan's ids and by titles, and holds no author, no
other reviewer, no weight and no reason for a change.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from peerrank.assignment.constraints import ReviewConstraints
from peerrank.assignment.plans import Plan
from peerrank.io.roster import Roster
from peerrank.io.table import read_table


def make_lists(plan: Plan, constraints: ReviewConstraints, item_columns: list[str]) -> pd.DataFrame:
    """Return a row for everyone on the roster, with their name, their address and their work."""

    def by_rater(jobs: pd.DataFrame) -> list[str]:
        """Join each rater's jobs into one cell, since a cell for each would not suit lists of unequal length."""
        entries_of_rater = defaultdict(list)
        for rater, *items in jobs[["rater", *item_columns]].to_numpy().tolist():
            entries_of_rater[rater].append(" vs ".join(items))
        return ["; ".join(entries_of_rater[rater]) for rater in constraints.rater_ids]

    contacts = _read_contacts(constraints.roster).iloc[np.argsort(constraints.rater_of_row)]
    lists = contacts.reset_index(drop=True).assign(reviews=plan.rater_columns["reviews"])
    jobs = plan.assignments[["rater", *item_columns]]
    lists["items"] = by_rater(jobs)
    if "title" in constraints.items:
        title_of_item = {item: title or item for item, title in constraints.items[["item", "title"]].to_numpy()}
        lists["titles"] = by_rater(jobs.assign(**{column: jobs[column].map(title_of_item) for column in item_columns}))
    if plan.changes is not None:
        for change in ("added", "removed"):
            lists[change] = by_rater(plan.changes[plan.changes["change"] == change])
    return lists


def _read_contacts(roster: Roster) -> pd.DataFrame:
    """Return `rater,name,email` for each row of the roster, and any `login`. The id stands in for a missing name."""
    table = read_table(roster.cells)
    # A login is often the address. Only the student's own columns are searched, and never a tutor's.
    columns = [table.find("email", "email address", "mail"), *roster.id_columns]
    possible_addresses = [table.texts(column) for column in columns if column is not None]
    addresses = [next((cell for cell in cells if "@" in cell), "") for cells in zip(*possible_addresses, strict=True)]
    contacts = pd.DataFrame({"rater": roster.students, "name": roster.spoken_names, "email": addresses})
    login_column = table.find("sis login id", "login id", "login", "username", "netid")
    if login_column is not None:
        contacts["login"] = [login.removeprefix(roster.platform.id_prefix) for login in table.texts(login_column)]
    return contacts
