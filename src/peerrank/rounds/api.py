"""Holds `Round`, the public handle on one round of reviews. Each step of `peerrank round` is a method of it."""

from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from peerrank.hosting.links import parse_public_origin
from peerrank.notices import Notice
from peerrank.options import Location, takes
from peerrank.report.files import csv_text
from peerrank.rounds import notices
from peerrank.rounds.adjusting import adjust_round
from peerrank.rounds.exporting import find_origin, link_of, make_export, save_files, tabulate_links
from peerrank.rounds.fitting import grade_round
from peerrank.rounds.membership import find_present_member, give_new_link
from peerrank.rounds.options import AdjustOptions, InitOptions, LinksOptions, ServeOptions
from peerrank.rounds.releasing import release_round
from peerrank.rounds.result import RoundResult, make_result
from peerrank.rounds.standing import summarise_fit
from peerrank.rounds.start import create_round
from peerrank.rounds.store import Store


class Links(NamedTuple):
    """Everyone's private link."""

    people: pd.DataFrame
    """The rows of links.csv: `student`, `name`, `email` and `link`."""
    staff: dict[str, str]
    warnings: list[Notice]


class Round:
    """A round of reviews, with its work and its people. `Round.init` makes one, and `Round(folder)` opens one.

    Every method reads the folder afresh, so it can be called while the round is being served.

    Parameters
    ----------
    folder : a path
        The folder of the round.

    Examples
    --------
    >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
    >>> _ = peerrank.Round.init("opened-round", judges=judges, work=work, pairs=True, reviews=6)
    >>> peerrank.Round("opened-round").status().settings["stage"]
    'open'
    """

    def __init__(self, folder: Location) -> None:
        self._folder = Path(folder)
        self._warnings_of_init: list[Notice] = []
        with Store(self._folder):
            pass  # This stops at once if the folder holds no round.

    @classmethod
    @takes(InitOptions)
    def init(cls, folder: Location, options: InitOptions) -> Self:
        """Make a round from a roster and the work. Its `status` warns of unmatched files and of people without work.

        Parameters
        ----------
        folder : a path
            A new folder for the round, which gets its own copy of the work.
        {options}

        Examples
        --------
        >>> roster, work, rubric = (f"examples/round/{name}" for name in ("roster.csv", "class", "rubric.csv"))
        >>> essays = peerrank.Round.init("essays", roster=roster, work=work, rubric=rubric, reviews=3)
        >>> [warning.code for warning in essays.status().warnings]
        ['work_unmatched', 'author_named', 'work_missing']
        """
        warnings = create_round(Path(folder), options)
        created = cls(folder)
        created._warnings_of_init = warnings
        return created

    @takes(ServeOptions)
    def serve(self, options: ServeOptions) -> None:
        """Serve the pages of reviewers and staff until interrupted.

        The grades are fitted in a second process, so a script must call this under `if __name__ == "__main__":`.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> panel = peerrank.Round.init("served", judges=judges, work=work, pairs=True, reviews=6)
        >>> panel.serve(ready=lambda links, warnings: print(links["staff"]))  # doctest: +SKIP
        http://127.0.0.1:8766/staff/SECRET/
        """
        from peerrank.rounds.site.server import serve_round

        serve_round(self._folder, options)

    @takes(LinksOptions)
    def links(self, options: LinksOptions) -> Links:
        """Return the private links of `people` and of `staff`, with any `warnings`. They stay the same until replaced.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> panel = peerrank.Round.init("linked", judges=judges, work=work, pairs=True, reviews=6)
        >>> panel.links(url="https://judging.example.org").people["link"][0][:30]
        'https://judging.example.org/r/'
        """
        with Store(self._folder) as store, store.writing() as state:
            if options.url is not None:
                store.record("settings", public_url=parse_public_origin(options.url))
            for name in options.replace:
                give_new_link(store, find_present_member(state, name).id)
            staff = {member.id: link_of(state, member) for member in state.present("staff")}
            people = tabulate_links(state)
            links = Links(people, staff, _warn_of_links(people, find_origin(state)))
            if options.out is not None:
                # If the file cannot be written, no link is replaced.
                Path(options.out).mkdir(mode=0o700, parents=True, exist_ok=True)
                (path,) = save_files(Path(options.out), {"links.csv": csv_text(links.people)})
                path.chmod(0o600)
        return links

    def status(self) -> RoundResult:
        """Return where the round stands: who owes what, the grades so far, and what needs the staff's attention.

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> panel = peerrank.Round.init("begun", judges=judges, work=work, pairs=True, reviews=6)
        >>> panel.status().people["owed"].tolist()
        [9, 9, 9, 9]
        """
        with Store(self._folder) as store, store.reading() as state:
            return make_result(state, summarise_fit(state, grade_round(state)), self._warnings_of_init)

    @takes(AdjustOptions)
    def adjust(self, options: AdjustOptions) -> list[Notice]:
        """Change the deadline, the people or the work, mark a piece, or hide a comment. Return any warnings.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> panel = peerrank.Round.init("changed", judges=judges, work=work, pairs=True, reviews=6)
        >>> panel.adjust(drop="j4")
        []
        >>> panel.status().people["owed"].tolist()
        [12, 12, 12]
        """
        self._warnings_of_init = []
        with Store(self._folder) as store:
            return adjust_round(store, options)

    def release(self) -> list[Notice]:
        """Close the round, fix the grades, and let each author's link show their own. Return any warnings.

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> peerrank.Round.init("too-early", judges=judges, work=work, pairs=True, reviews=6).release()
        Traceback (most recent call last):
        peerrank.errors.InputError: There are no reviews yet, so there is nothing to release.
        """
        with Store(self._folder) as store:
            return release_round(store)

    def export(self, out: Location) -> list[Path]:
        """Write the reviews and the plan, which `grade` and `course` read, and the grades. Return the paths written.

        Parameters
        ----------
        out : a path
            A folder. An earlier export in it is replaced, but never a file that somebody else wrote or changed.

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> panel = peerrank.Round.init("exported", judges=judges, work=work, pairs=True, reviews=6)
        >>> panel.export("judged")[0].name
        'reviews.csv'
        """
        return save_files(Path(out), make_export(self._folder))


def _warn_of_links(people: pd.DataFrame, origin: str) -> list[Notice]:
    """Return a warning for each thing that would keep the links from reaching their people."""
    warnings = []
    if origin.startswith(("http://127.", "http://localhost", "http://[::1]")):
        warnings.append(notices.local_links(origin=origin))
    if without_email := people.loc[people["email"] == "", "student"].tolist():
        warnings.append(notices.no_email(people=without_email))
    return warnings
