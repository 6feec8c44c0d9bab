"""Peer grading and rater reliability. The names in `__all__` are the public API; everything else is internal."""

# `make reference` writes this file, from each task's options and function. Change those, and not this file.

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy import ndarray
from pandas import DataFrame

from peerrank import coefficients as coefficients
from peerrank import estimators as estimators
from peerrank.adjudication.result import TriangleResult as TriangleResult
from peerrank.adjudication.review.juries import Special
from peerrank.adjudication.review.sheets import Delivery
from peerrank.adjudication.transcribing.result import TranscribeResult
from peerrank.agreement.result import AgreeResult as AgreeResult
from peerrank.assignment.result import AssignResult as AssignResult
from peerrank.courses.result import CourseResult as CourseResult
from peerrank.data.judgements import Judgements as Judgements
from peerrank.errors import FitError as FitError
from peerrank.errors import InputError as InputError
from peerrank.errors import PeerrankError as PeerrankError
from peerrank.grading.result import GradeResult as GradeResult
from peerrank.knowledge.extracting.result import ExtractResult
from peerrank.knowledge.result import TriplesResult as TriplesResult
from peerrank.notices import Notice
from peerrank.options import Frame, Keyed, OpenFile, RatedResult
from peerrank.rounds.api import Links
from peerrank.rounds.result import RoundResult as RoundResult

__all__ = [
    "AgreeResult",
    "AssignResult",
    "CourseResult",
    "FitError",
    "GradeResult",
    "InputError",
    "Judgements",
    "PeerrankError",
    "Round",
    "RoundResult",
    "Triangle",
    "TriangleResult",
    "TriplesResult",
    "agree",
    "assign",
    "coefficients",
    "course",
    "estimators",
    "extract",
    "grade",
    "read",
    "transcribe",
    "triples",
]
__version__: str

_Bool: TypeAlias = bool | np.bool_ | Literal[0, 1]
_Int: TypeAlias = int | np.integer[Any]
_Float: TypeAlias = float | np.floating[Any] | np.integer[Any]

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

    def __init__(self, folder: str | PathLike[str]) -> None: ...
    @classmethod
    def init(
        cls,
        folder: str | PathLike[str],
        *,
        roster: str | PathLike[str] | Frame | None = None,
        work: str | PathLike[str],
        reviews: _Int,
        rubric: str | PathLike[str] | Frame | None = None,
        rank: _Bool | None = False,
        pairs: _Bool | None = False,
        cutoff: _Float | None = None,
        title: str | None = "",
        instructions: str | None = "",
        deadline: str | date | None = None,
        judges: str | PathLike[str] | Frame | None = None,
        staff: str | Iterable[str] | None = (),
        individual: _Bool | None = False,
        conflicts: str | PathLike[str] | Frame | Iterable[str | PathLike[str] | Frame] | None = None,
        student: str | _Int | None = None,
        group: str | _Int | None = None,
        sheet: str | _Int | None = None,
        encoding: str | None = None,
        progress: Callable[[str, int, int | None], object] | None = None,
    ) -> Self:
        """Make a round from a roster and the work. Its `status` warns of unmatched files and of people without work.

        Parameters
        ----------
        folder : a path
            A new folder for the round, which gets its own copy of the work.
        roster : a path or a DataFrame
            The class, or the judges if no work is named after any of them.
        work : a path
            A folder or zip of the work, such as the download of Canvas or Moodle.
        reviews : a whole number
            The reviews, rankings or comparisons that each piece gets.
        rubric : a path or a DataFrame
            Score each piece on this table of criterion,max,weight,description.
        rank : True or False
            Rank a few pieces at a time.
        pairs : True or False
            Choose the better of two pieces.
        cutoff : a number
            A pass mark out of 100: each piece gets two reviews, and the rest go where it is in doubt.
        title : text, default ''
            The heading of everyone's page (default: the folder's name).
        instructions : text, default ''
            What reviewers are told above the work.
        deadline : text
            When reviewing ends, such as '2030-03-01 17:00', on this computer's clock unless it has a zone.
        judges : a path or a DataFrame
            Those who review, where they are not the authors on the roster.
        staff : a list (each text)
            A member of staff, who gets a link; may repeat.
        individual : True or False
            Members of a group each hand in their own work.
        conflicts : a list (each a path or a DataFrame)
            Pairs of people who may not review each other; may repeat.
        student : text or a whole number
            The roster's column of ids (default: detected).
        group : text or a whole number
            The roster's column of groups, or 'none' (default: detected).
        sheet : text or a whole number
            The sheet of a workbook.
        encoding : text
            The text encoding, such as cp1251 or shift_jis (default: detected).
        progress : a function
            Called with (stage, done, total) during long work.

        Examples
        --------
        >>> roster, work, rubric = (f"examples/round/{name}" for name in ("roster.csv", "class", "rubric.csv"))
        >>> essays = peerrank.Round.init("essays", roster=roster, work=work, rubric=rubric, reviews=3)
        >>> [warning.code for warning in essays.status().warnings]
        ['work_unmatched', 'author_named', 'work_missing']
        """

    def serve(
        self,
        *,
        host: str | None = "127.0.0.1",
        port: _Int | None = 8766,
        url: str | None = None,
        ready: Callable[..., Any] | None = None,
    ) -> None:
        """Serve the pages of reviewers and staff until interrupted.

        The grades are fitted in a second process, so a script must call this under `if __name__ == "__main__":`.

        Parameters
        ----------
        host : text, default '127.0.0.1'
            The address to listen on.
        port : a whole number, default 8766
            The port to listen on; 0 takes any free port.
        url : text
            The address that people use, such as https://reviews.example.org; it is remembered.
        ready : a function
            Called with the staff's links by name, and any warnings.

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> panel = peerrank.Round.init("served", judges=judges, work=work, pairs=True, reviews=6)
        >>> panel.serve(ready=lambda links, warnings: print(links["staff"]))  # doctest: +SKIP
        http://127.0.0.1:8766/staff/SECRET/
        """

    def links(
        self,
        out: str | PathLike[str] | None = None,
        *,
        url: str | None = None,
        replace: str | Iterable[str] | None = (),
    ) -> Links:
        """Return the private links of `people` and of `staff`, with any `warnings`. They stay the same until replaced.

        Parameters
        ----------
        out : a path
            A folder for links.csv.
        url : text
            The address that people use, such as https://reviews.example.org; it is remembered.
        replace : a list (each text)
            Give this person a new link, and end the old; may repeat.

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> panel = peerrank.Round.init("linked", judges=judges, work=work, pairs=True, reviews=6)
        >>> panel.links(url="https://judging.example.org").people["link"][0][:30]
        'https://judging.example.org/r/'
        """

    def status(self) -> RoundResult:
        """Return where the round stands: who owes what, the grades so far, and what needs the staff's attention.

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> panel = peerrank.Round.init("begun", judges=judges, work=work, pairs=True, reviews=6)
        >>> panel.status().people["owed"].tolist()
        [9, 9, 9, 9]
        """

    def adjust(
        self,
        *,
        deadline: str | date | None = None,
        only: str | Iterable[str] | None = (),
        close: _Bool | None = False,
        reopen: _Bool | None = False,
        add: str | None = None,
        name: str | None = "",
        email: str | None = "",
        group: str | None = "",
        role: Literal["reviewer", "author"] | None = None,
        staff: str | Iterable[str] | None = (),
        drop: str | Iterable[str] | None = (),
        work: str | PathLike[str] | None = None,
        replace_work: _Bool | None = False,
        reviews: _Int | None = None,
        item: str | None = None,
        mark: Iterable[_Float] | None = None,
        unmark: _Bool | None = False,
        reply: str | None = None,
        hide: str | Iterable[str] | None = (),
        show: str | Iterable[str] | None = (),
        progress: Callable[[str, int, int | None], object] | None = None,
    ) -> list[Notice]:
        """Change the deadline, the people or the work, mark a piece, or hide a comment. Return any warnings.

        Parameters
        ----------
        deadline : text
            When reviewing ends, such as '2030-03-01 17:00', on this computer's clock unless it has a zone.
        only : a list (each text)
            Give the --deadline to this person alone; may repeat.
        close : True or False
            End the reviewing now, for everyone.
        reopen : True or False
            Take reviews again, and withdraw any release.
        add : text
            Add a person, or bring back someone who was dropped.
        name : text, default ''
            The name of the person whom --add adds.
        email : text, default ''
            Their email address.
        group : text, default ''
            Their group.
        role : one of 'reviewer', 'author'
            Whether they review, or only hand in work.
        staff : a list (each text)
            Add a member of staff; may repeat.
        drop : a list (each text)
            End this person's link, and withdraw their work; may repeat.
        work : a path
            Add late work, from a file, a folder or a new download.
        replace_work : True or False
            Let --work replace a piece that has been dealt, or drop some of its files.
        reviews : a whole number
            Change the number of reviews that each piece gets.
        item : text
            The piece that --mark, --unmark or --reply is about.
        mark : a list (each a number)
            A staff grade: a score for each criterion or, with no rubric, one out of 100.
        unmark : True or False
            Take a staff grade back.
        reply : text
            Answer a request for a second look.
        hide : a list (each text)
            Keep this comment from the author; may repeat.
        show : a list (each text)
            Show a hidden comment again; may repeat.
        progress : a function
            Called with (stage, done, total) during long work.

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> panel = peerrank.Round.init("changed", judges=judges, work=work, pairs=True, reviews=6)
        >>> panel.adjust(drop="j4")
        []
        >>> panel.status().people["owed"].tolist()
        [12, 12, 12]
        """

    def release(self) -> list[Notice]:
        """Close the round, fix the grades, and let each author's link show their own. Return any warnings.

        Examples
        --------
        >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
        >>> peerrank.Round.init("too-early", judges=judges, work=work, pairs=True, reviews=6).release()
        Traceback (most recent call last):
        peerrank.errors.InputError: There are no reviews yet, so there is nothing to release.
        """

    def export(self, out: str | PathLike[str]) -> list[Path]:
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

class Triangle:
    """An adjudication job: several annotators' versions of the same documents, and people's decisions between them.

    `Triangle.init` makes one, and `Triangle(work)` opens one. A workspace of an older format is migrated as it opens.

    Parameters
    ----------
    work : a path
        The folder of the workspace.

    Examples
    --------
    >>> peerrank.Triangle.init("opened", data="examples/tickets/labels.csv", pool=[]).close()
    >>> with peerrank.Triangle("opened") as job:
    ...     job.result().counts["showings"]
    0
    """

    NO_ROW: Special

    def __init__(self, work: str | PathLike[str]) -> None: ...
    @classmethod
    def init(
        cls,
        work: str | PathLike[str] | None,
        *,
        pool: Iterable[Any] | Keyed | str | PathLike[str] | None = None,
        system: Iterable[Any] | None = None,
        text: _Bool | None = False,
        match: Literal["written", "normalised", "exact"] | None = "written",
        similarity: _Float | None = None,
        reliability_from: str | PathLike[str] | Frame | Keyed | RatedResult | None = None,
        reviewer: str | _Int | Iterable[str | _Int] | None = (),
        sources: str | PathLike[str] | None = None,
        budget: _Float | None = None,
        target_error: _Float | None = None,
        audit: _Int | None = None,
        seed: _Int | None = 0,
        soft: Literal["exact", "jaccard", "masi", "levenshtein", "indel", "lcs", "embedding", "nli", "llm"]
        | Callable[[str, str], float]
        | None = None,
        data: Judgements
        | str
        | PathLike[str]
        | DataFrame
        | Frame
        | ndarray
        | bytes
        | OpenFile
        | Mapping[Any, Any]
        | Sequence[Any]
        | None = None,
        documents: Iterable[Any] | None = None,
        columns: str | Iterable[str] | None = None,
        template: str | None = None,
        model: str | PathLike[str] | None = None,
        endpoint: str | None = None,
        verdict: Literal["probabilities", "json"] | None = None,
        cache: str | PathLike[str] | None = None,
        concurrency: _Int | None = None,
        timeout: _Float | None = None,
        max_tokens: _Int | None = None,
        dry_run: _Bool | None = False,
        reading: str | PathLike[str] | Mapping[str, Any] | None = None,
        format: Literal[
            "pgf",
            "cmt",
            "round",
            "label-studio",
            "prodigy",
            "argilla",
            "mturk",
            "toloka",
            "brat",
            "iob",
            "hotcrp",
            "easychair",
            "openreview",
            "canvas",
            "moodle",
            "google-forms",
            "microsoft-forms",
            "preflib",
            "arena",
            "doccano",
            "table",
        ]
        | str
        | None = None,
        task: str | _Int | None = None,
        rater: str | _Int | None = None,
        item: str | _Int | Sequence[str | int] | None = None,
        author: str | _Int | None = None,
        value: str | _Int | Iterable[str | _Int] | None = (),
        question: str | _Int | None = None,
        weight: str | _Int | None = None,
        ignore: str | _Int | Iterable[str | _Int] | None = (),
        kind: Literal["scores", "rankings", "labels", "sets", "spans", "regions", "text"] | None = None,
        scale: str | Iterable[_Float | str] | None = None,
        order: str | Iterable[str | _Float] | None = (),
        lower_is_better: _Bool | None = False,
        duplicates: Literal["last", "mean", "error"] | None = None,
        layout: Literal[
            "long",
            "rater-columns",
            "item-columns",
            "review-columns",
            "rank-columns",
            "ranking-cells",
            "winner-loser",
            "wins",
            "side-scores",
            "win-matrix",
            "best-worst",
            "counts",
            "cross-table",
        ]
        | None = None,
        header: _Int | None = None,
        levels: str | Iterable[Literal["rater", "item", "question"]] | None = (),
        decimal: Literal[".", ","] | None = None,
        missing: str | Iterable[str | _Float] | None = None,
        exact_ids: _Bool | None = False,
        split: str | None = None,
        sides: str | Iterable[str | _Float] | None = None,
        outcomes: str | Iterable[str | _Float] | None = (),
        empty: Literal["missing", "none"] | None = None,
        unranked: Literal["ignore", "last"] | None = "ignore",
        slots: str | None = None,
        rater_prefix: str | None = None,
        identities: str | PathLike[str] | None = None,
        gold_from: str | _Float | Iterable[str | _Float] | None = (),
        context: str | _Int | Iterable[str | _Int] | None = (),
        facet: str | _Int | Iterable[str | _Int] | None = (),
        sheet: str | _Int | None = None,
        encoding: str | None = None,
        progress: Callable[[str, int, int | None], object] | None = None,
    ) -> Self:
        """Line up the annotators' versions and make a workspace.

        An annotator is a folder with a file for each document, the name of a rater in `data`, a function that is
        called with each of `documents`, or a dict of versions by document. A dict of annotators gives them names.

        Parameters
        ----------
        work : a path or None
            A folder for the workspace. With None it is kept in memory.
        pool : a list (each anything) or a dict or a path
            Annotators for a weighted vote; with --data and no names, all raters.
        system : a list (each anything)
            A pair of annotators with its own jury; two pairs make the Double Triangle.
        text : True or False
            The documents are running text, and a field is a word.
        match : one of 'written', 'normalised', 'exact', default 'written'
            Written ignores spacing and the style of quotes and dashes; normalised also case and punctuation.
        similarity : a number
            How alike texts must be to agree by --soft (default: the measure's).
        reliability_from : a path or a DataFrame or a dict or a result
            Annotators' and jurors' weights: an earlier --out folder, raters.csv or PREFIX_userrels.txt.
        reviewer : a list (each text)
            A person; with two systems, with the role jury1, jury2 or expert.
        sources : a path
            A folder with an image, PDF or text named after each document or item.
        budget : a number
            The most cases that people see, as a share of the fields (pool).
        target_error : a number
            Aim at this share of wrong fields, and audit it (pool).
        audit : a whole number
            Also show N accepted fields, to estimate the error left.
        seed : a whole number, default 0
            The seed of random draws.
        soft : one of 'exact', 'jaccard', 'masi', 'levenshtein', 'indel', 'lcs', 'embedding', 'nli', 'llm'
            Count texts as agreeing if they are alike by: exact, jaccard, masi, levenshtein, indel, lcs,
            embedding, nli, llm.
        data : anything
            An export that `agree` reads.
        documents : anything
            What to call each function annotator with: a list, or a dict by name.
        columns : a list (each text)
            The columns of tables that have no header.
        template : text
            A sentence to put each text in: "The patient has {}.".
        model : a path
            A hub name or folder; for llm, a model that the server has.
        endpoint : text
            An OpenAI-compatible server; its key is $PEERRANK_API_KEY.
        verdict : one of 'probabilities', 'json'
            How the judge's answer is read (default: token probabilities).
        cache : a path
            Where models' answers are kept, or 'off'.
        concurrency : a whole number
            How many requests run at once (default 4).
        timeout : a number
            How long to wait for each request (default 60).
        max_tokens : a whole number
            The limit for a JSON verdict, thinking included (default 2000).
        dry_run : True or False
            Say what would be sent to the server, and send nothing.
        reading : a path or a dict
            The reading.toml of an earlier run, to apply with no guessing.
        format : one of 'pgf', 'cmt', 'round', 'label-studio', 'prodigy', 'argilla', 'mturk', 'toloka', 'brat', 'iob', 'hotcrp', 'easychair', 'openreview', 'canvas', 'moodle', 'google-forms', 'microsoft-forms', 'preflib', 'arena', 'doccano', 'table'
            The format, such as pgf, table, cmt or label-studio (default: detected).
        task : text or a whole number
            The assignment or track; @file or @sheet takes it from that name.
        rater : text or a whole number
            Who judged; @file or @sheet takes it from that name.
        item : text or a whole number
            What was judged; A+B if two columns name it together, or @row for each row.
        author : text or a whole number
            Who made the item.
        value : a list (each text or a whole number)
            A column or question to use (default: all).
        question : text or a whole number
            The column whose cells name the questions.
        weight : text or a whole number
            How many times a row counts.
        ignore : a list (each text or a whole number)
            A column of a table to leave unused.
        kind : one of 'scores', 'rankings', 'labels', 'sets', 'spans', 'regions', 'text'
            What the values are.
        scale : a list (each a number)
            The possible scores; for a negative MIN write --scale=-3,3.
        order : a list (each text)
            Worded categories, from lowest to highest.
        lower_is_better : True or False
            The lowest score is the best.
        duplicates : one of 'last', 'mean', 'error'
            What to do if a rater judged an item twice (default: last).
        layout : one of 'long', 'rater-columns', 'item-columns', 'review-columns', 'rank-columns', 'ranking-cells', 'winner-loser', 'wins', 'side-scores', 'win-matrix', 'best-worst', 'counts', 'cross-table'
            What the rows and columns of a table stand for.
        header : a whole number
            How many rows name the columns: 0, 1 or 2 (default: detected).
        levels : a list (each 'rater' or 'item' or 'question')
            What the two parts of a column's name stand for, such as rater,question.
        decimal : one of '.', ','
            The decimal mark, . or , (default: detected).
        missing : a list (each text)
            What stands for no answer in a table, besides a blank.
        exact_ids : True or False
            Keep apart ids and labels that differ only in case or spacing.
        split : text
            What separates several labels or texts in one cell.
        sides : a list (each text)
            The two columns or fields that hold the items of a pair.
        outcomes : a list (each text)
            What a table writes when the left side wins, when the right does, and for a tie.
        empty : one of 'missing', 'none'
            Whether an empty answer is no answer, or 'none apply'.
        unranked : one of 'ignore', 'last', default 'ignore'
            What to do with the items that a ranking leaves out.
        slots : text
            For MTurk HITs that hold several items: a pattern that finds the slot in a column's name.
        rater_prefix : text
            For Prodigy: text to remove from the start of raters' names.
        identities : a path
            A table that maps each alias of a rater to the person.
        gold_from : a list (each text)
            A rater, such as a teacher, whose scores count as known answers.
        context : a list (each text or a whole number)
            A column that describes the judgements, such as a confidence, and is not a question.
        facet : a list (each text or a whole number)
            A column of conditions, such as stations; an item under each condition is read as an item of its
            own.
        sheet : text or a whole number
            The sheet of a workbook.
        encoding : text
            The text encoding, such as cp1251 or shift_jis (default: detected).
        progress : a function
            Called with (stage, done, total) during long work.

        Examples
        --------
        >>> pool = [f"examples/adjudication/{name}" for name in ("alder", "birch", "cedar")]
        >>> peerrank.Triangle.init(None, pool=pool).result().counts["fields"]
        150
        """

    def add(
        self,
        annotators: Iterable[Any] | Keyed | str | PathLike[str] | None = None,
        *,
        soft: Literal["exact", "jaccard", "masi", "levenshtein", "indel", "lcs", "embedding", "nli", "llm"]
        | Callable[[str, str], float]
        | None = None,
        data: Judgements
        | str
        | PathLike[str]
        | DataFrame
        | Frame
        | ndarray
        | bytes
        | OpenFile
        | Mapping[Any, Any]
        | Sequence[Any]
        | None = None,
        documents: Iterable[Any] | None = None,
        columns: str | Iterable[str] | None = None,
        template: str | None = None,
        model: str | PathLike[str] | None = None,
        endpoint: str | None = None,
        verdict: Literal["probabilities", "json"] | None = None,
        cache: str | PathLike[str] | None = None,
        concurrency: _Int | None = None,
        timeout: _Float | None = None,
        max_tokens: _Int | None = None,
        dry_run: _Bool | None = False,
        reading: str | PathLike[str] | Mapping[str, Any] | None = None,
        format: Literal[
            "pgf",
            "cmt",
            "round",
            "label-studio",
            "prodigy",
            "argilla",
            "mturk",
            "toloka",
            "brat",
            "iob",
            "hotcrp",
            "easychair",
            "openreview",
            "canvas",
            "moodle",
            "google-forms",
            "microsoft-forms",
            "preflib",
            "arena",
            "doccano",
            "table",
        ]
        | str
        | None = None,
        task: str | _Int | None = None,
        rater: str | _Int | None = None,
        item: str | _Int | Sequence[str | int] | None = None,
        author: str | _Int | None = None,
        value: str | _Int | Iterable[str | _Int] | None = (),
        question: str | _Int | None = None,
        weight: str | _Int | None = None,
        ignore: str | _Int | Iterable[str | _Int] | None = (),
        kind: Literal["scores", "rankings", "labels", "sets", "spans", "regions", "text"] | None = None,
        scale: str | Iterable[_Float | str] | None = None,
        order: str | Iterable[str | _Float] | None = (),
        lower_is_better: _Bool | None = False,
        duplicates: Literal["last", "mean", "error"] | None = None,
        layout: Literal[
            "long",
            "rater-columns",
            "item-columns",
            "review-columns",
            "rank-columns",
            "ranking-cells",
            "winner-loser",
            "wins",
            "side-scores",
            "win-matrix",
            "best-worst",
            "counts",
            "cross-table",
        ]
        | None = None,
        header: _Int | None = None,
        levels: str | Iterable[Literal["rater", "item", "question"]] | None = (),
        decimal: Literal[".", ","] | None = None,
        missing: str | Iterable[str | _Float] | None = None,
        exact_ids: _Bool | None = False,
        split: str | None = None,
        sides: str | Iterable[str | _Float] | None = None,
        outcomes: str | Iterable[str | _Float] | None = (),
        empty: Literal["missing", "none"] | None = None,
        unranked: Literal["ignore", "last"] | None = "ignore",
        slots: str | None = None,
        rater_prefix: str | None = None,
        identities: str | PathLike[str] | None = None,
        gold_from: str | _Float | Iterable[str | _Float] | None = (),
        context: str | _Int | Iterable[str | _Int] | None = (),
        facet: str | _Int | Iterable[str | _Int] | None = (),
        sheet: str | _Int | None = None,
        encoding: str | None = None,
        progress: Callable[[str, int, int | None], object] | None = None,
    ) -> TriangleResult:
        r"""Add further documents, or further items of an export, to a job that may be under way.

        They are read and compared as at `init`, and the votes are weighed again. Every decision, link and sheet stays
        valid. With no `annotators` or `data`, the folders or files given at `init` are read again.

        Parameters
        ----------
        annotators : a list (each anything) or a dict or a path
            The job's annotators, with new documents (default: the folders given at init).
        soft : one of 'exact', 'jaccard', 'masi', 'levenshtein', 'indel', 'lcs', 'embedding', 'nli', 'llm'
            Count texts as agreeing if they are alike by: exact, jaccard, masi, levenshtein, indel, lcs,
            embedding, nli, llm.
        data : anything
            An export that `agree` reads.
        documents : anything
            What to call each function annotator with: a list, or a dict by name.
        columns : a list (each text)
            The columns of tables that have no header.
        template : text
            A sentence to put each text in: "The patient has {}.".
        model : a path
            A hub name or folder; for llm, a model that the server has.
        endpoint : text
            An OpenAI-compatible server; its key is $PEERRANK_API_KEY.
        verdict : one of 'probabilities', 'json'
            How the judge's answer is read (default: token probabilities).
        cache : a path
            Where models' answers are kept, or 'off'.
        concurrency : a whole number
            How many requests run at once (default 4).
        timeout : a number
            How long to wait for each request (default 60).
        max_tokens : a whole number
            The limit for a JSON verdict, thinking included (default 2000).
        dry_run : True or False
            Say what would be sent to the server, and send nothing.
        reading : a path or a dict
            The reading.toml of an earlier run, to apply with no guessing.
        format : one of 'pgf', 'cmt', 'round', 'label-studio', 'prodigy', 'argilla', 'mturk', 'toloka', 'brat', 'iob', 'hotcrp', 'easychair', 'openreview', 'canvas', 'moodle', 'google-forms', 'microsoft-forms', 'preflib', 'arena', 'doccano', 'table'
            The format, such as pgf, table, cmt or label-studio (default: detected).
        task : text or a whole number
            The assignment or track; @file or @sheet takes it from that name.
        rater : text or a whole number
            Who judged; @file or @sheet takes it from that name.
        item : text or a whole number
            What was judged; A+B if two columns name it together, or @row for each row.
        author : text or a whole number
            Who made the item.
        value : a list (each text or a whole number)
            A column or question to use (default: all).
        question : text or a whole number
            The column whose cells name the questions.
        weight : text or a whole number
            How many times a row counts.
        ignore : a list (each text or a whole number)
            A column of a table to leave unused.
        kind : one of 'scores', 'rankings', 'labels', 'sets', 'spans', 'regions', 'text'
            What the values are.
        scale : a list (each a number)
            The possible scores; for a negative MIN write --scale=-3,3.
        order : a list (each text)
            Worded categories, from lowest to highest.
        lower_is_better : True or False
            The lowest score is the best.
        duplicates : one of 'last', 'mean', 'error'
            What to do if a rater judged an item twice (default: last).
        layout : one of 'long', 'rater-columns', 'item-columns', 'review-columns', 'rank-columns', 'ranking-cells', 'winner-loser', 'wins', 'side-scores', 'win-matrix', 'best-worst', 'counts', 'cross-table'
            What the rows and columns of a table stand for.
        header : a whole number
            How many rows name the columns: 0, 1 or 2 (default: detected).
        levels : a list (each 'rater' or 'item' or 'question')
            What the two parts of a column's name stand for, such as rater,question.
        decimal : one of '.', ','
            The decimal mark, . or , (default: detected).
        missing : a list (each text)
            What stands for no answer in a table, besides a blank.
        exact_ids : True or False
            Keep apart ids and labels that differ only in case or spacing.
        split : text
            What separates several labels or texts in one cell.
        sides : a list (each text)
            The two columns or fields that hold the items of a pair.
        outcomes : a list (each text)
            What a table writes when the left side wins, when the right does, and for a tie.
        empty : one of 'missing', 'none'
            Whether an empty answer is no answer, or 'none apply'.
        unranked : one of 'ignore', 'last', default 'ignore'
            What to do with the items that a ranking leaves out.
        slots : text
            For MTurk HITs that hold several items: a pattern that finds the slot in a column's name.
        rater_prefix : text
            For Prodigy: text to remove from the start of raters' names.
        identities : a path
            A table that maps each alias of a rater to the person.
        gold_from : a list (each text)
            A rater, such as a teacher, whose scores count as known answers.
        context : a list (each text or a whole number)
            A column that describes the judgements, such as a confidence, and is not a question.
        facet : a list (each text or a whole number)
            A column of conditions, such as stations; an item under each condition is read as an item of its
            own.
        sheet : text or a whole number
            The sheet of a workbook.
        encoding : text
            The text encoding, such as cp1251 or shift_jis (default: detected).
        progress : a function
            Called with (stage, done, total) during long work.

        Examples
        --------
        >>> job = peerrank.Triangle.init(None, text=True, pool={"a": {"may": "All well."}, "b": {"may": "All well."}})
        >>> job.add({"a": {"june": "We sail."}, "b": {"june": "We sail."}}).final
        {'may': 'All well.\n', 'june': 'We sail.\n'}
        """

    def adjust(
        self,
        *,
        remove_reviewer: str | _Int | Iterable[str | _Int] | None = (),
        budget: _Float | None = None,
        target_error: _Float | None = None,
        audit: _Int | None = None,
    ) -> None:
        """Change how much goes to people, and to whom. A new budget or target replaces whichever was set before.

        Parameters
        ----------
        remove_reviewer : a list (each text)
            Stop waiting for this person; their answers still count.
        budget : a number
            The most cases that people see, as a share of the fields (pool).
        target_error : a number
            Aim at this share of wrong fields, and audit it (pool).
        audit : a whole number
            Also show N accepted fields, to estimate the error left.

        Examples
        --------
        >>> job = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[])
        >>> job.adjust(budget=0, audit=5)
        >>> job.result().counts["open"]
        5
        """

    def run(
        self,
        jury: Callable[..., Any] | Keyed | None = None,
        *,
        jury1: Callable[..., Any] | Keyed | None = None,
        jury2: Callable[..., Any] | Keyed | None = None,
        expert: Callable[..., Any] | Keyed | None = None,
        progress: Callable[[str, int, int | None], object] | None = None,
    ) -> TriangleResult:
        """Let functions decide the cases of their roles. Roles that are left out stay open for people.

        Each is called with a case, and returns the right text, `Triangle.NO_ROW`, or None to skip. A case has
        `document`, `row`, `column`, `candidates`, `context`, `row_in_doubt`, and from an export `item`, `title` and
        `content`, which has all of the item's own fields by name.

        Parameters
        ----------
        jury : a function or a dict
            Decides the cases of a pool.
        jury1 : a function or a dict
            Decides where the first system's annotators differ.
        jury2 : a function or a dict
            Decides where the second system's annotators differ.
        expert : a function or a dict
            Decides where the two systems' results differ.
        progress : a function
            Called with (stage, done, total) during long work.

        Examples
        --------
        >>> pair = {"a": {"log": [{"ship": "Halcyon", "tons": 40}]}, "b": {"log": [{"ship": "Halcyon", "tons": 46}]}}
        >>> job = peerrank.Triangle.init(None, pool=pair)
        >>> job.run(lambda case: max(case.candidates)).final["log"]["tons"].tolist()
        ['46']
        """

    def serve(
        self,
        reviewer: str | _Int | Iterable[str | _Int] | None = (),
        *,
        ready: Callable[..., Any],
        sources: str | PathLike[str] | None = None,
        host: str | None = "127.0.0.1",
        port: _Int | None = 8765,
        url: str | None = None,
        new_links: _Bool | None = False,
    ) -> None:
        """Serve the review page until interrupted. With no `reviewer`, everybody known and each vacant role get a link.

        Parameters
        ----------
        reviewer : a list (each text)
            A person; with two systems, with the role jury1, jury2 or expert.
        ready : a function
            Called with the secret links by reviewer, and any warnings.
        sources : a path
            A folder with an image, PDF or text named after each document or item.
        host : text, default '127.0.0.1'
            The address to listen on.
        port : a whole number, default 8765
            The port to listen on; 0 takes any free port.
        url : text
            The address that reviewers use, if they come through a proxy or by another host name.
        new_links : True or False
            Replace these reviewers' links; the old ones stop working.

        Examples
        --------
        >>> job = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[])
        >>> job.serve("ana", ready=lambda links, warnings: print(links["ana"]))  # doctest: +SKIP
        http://127.0.0.1:8765/r/SECRET/
        """

    def queue(
        self,
        out: str | PathLike[str],
        reviewer: str | _Int | Iterable[str | _Int] | None = (),
        *,
        limit: _Int | None = None,
        take_over: _Bool | None = False,
        skipped: _Bool | None = False,
    ) -> Delivery:
        """Share the open cases among reviewers, and write a sheet for each. Returns `cases` by sheet, and `warnings`.

        Parameters
        ----------
        out : a path
            A folder for the sheets, or one reviewer's FILE.csv.
        reviewer : a list (each text)
            A person; with two systems, with the role jury1, jury2 or expert.
        limit : a whole number
            The most cases on a sheet.
        take_over : True or False
            Include cases that are on others' sheets or pages.
        skipped : True or False
            Include cases that the reviewer has skipped.

        Examples
        --------
        >>> job = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[])
        >>> job.queue("queued.csv", "ana", limit=3).cases
        {'queued.csv': 3}
        """

    def submit(self, *sheets: str | PathLike[str] | DataFrame, skip_stale: bool = False) -> Delivery:
        """Record the answers on filled-in sheets: all of them or, if anything is wrong, none.

        Parameters
        ----------
        sheets : paths or DataFrames
            Sheets that `queue` wrote, with the column `choice` or `correction` filled in.
        skip_stale : True or False, default False
            Leave out answers to cases that somebody has answered since, instead of refusing the sheet.

        Examples
        --------
        >>> import pandas as pd
        >>> job = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[])
        >>> _ = job.queue("submitted.csv", "ana", limit=3)
        >>> job.submit(pd.read_csv("submitted.csv").assign(choice=1)).cases
        {'table': 3}
        """

    def result(self, *, interval: _Float | None = 0.95) -> TriangleResult:
        """Return where the job stands now. The result's `save` exports the data.

        Parameters
        ----------
        interval : a number, default 0.95
            The level of intervals.

        Examples
        --------
        >>> result = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[]).result()
        >>> result.effort, result.estimated_error["value"]
        (0.0, None)
        """

    def replay(
        self,
        gold: str | PathLike[str] | Frame | Keyed,
        *,
        jury_error: _Float | None = 0.0,
        seed: _Int | None = None,
        interval: _Float | None = 0.95,
        progress: Callable[[str, int, int | None], object] | None = None,
    ) -> TriangleResult:
        """Finish a copy of the job with gold in place of people, and score it. The workspace does not change.

        Parameters
        ----------
        gold : anything
            The right version of each document; for an export, a table with an item column.
        jury_error : a number, default 0.0
            The probability that a simulated person answers wrongly.
        seed : a whole number
            The seed for random draws (default: the workspace's).
        interval : a number, default 0.95
            The level of intervals.
        progress : a function
            Called with (stage, done, total) during long work.

        Examples
        --------
        >>> pool = [f"examples/adjudication/{name}" for name in ("alder", "birch", "cedar")]
        >>> peerrank.Triangle.init(None, pool=pool).replay("examples/adjudication/gold").scores["wer"] < 0.01
        True
        """

    def close(self) -> None:
        """Release the workspace's file. Leaving a `with` block does the same.

        Examples
        --------
        >>> peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[]).close()
        """

    def __enter__(self) -> Self: ...
    def __exit__(self, *_: object) -> None: ...

def agree(
    data: Judgements
    | str
    | PathLike[str]
    | DataFrame
    | Frame
    | ndarray
    | bytes
    | OpenFile
    | Mapping[Any, Any]
    | Sequence[Any],
    *,
    facet: str | _Int | Iterable[str | _Int] | None = (),
    soft: str | Callable[[str, str], float] | Iterable[str | Callable[[str, str], float]] | None = None,
    level: Literal["nominal", "ordinal", "interval", "ratio"] | None = None,
    coefficients: str | Iterable[str] | None = None,
    consensus: Literal["auto", "calibrated", "dawid_skene", "majority", "mean", "none"] | None = "auto",
    gold: str | PathLike[str] | Frame | Keyed | None = None,
    reliability_from: str | PathLike[str] | Frame | Keyed | RatedResult | None = None,
    fail_under: _Float | None = None,
    overlap: _Float | None = 0.5,
    raters: _Bool | None = True,
    intervals: _Bool | None = True,
    model_raters: str | Iterable[str | _Int] | None = None,
    epsilon: _Float | None = 0.1,
    confidence: str | _Int | None = None,
    by: str | _Int | None = None,
    relabel: _Int | None = None,
    pair: str | Iterable[str | _Int] | None = None,
    margin: _Float | None = None,
    methods: _Bool | None = False,
    matching: Literal["hungarian", "greedy"] | None = None,
    calibration: str | PathLike[str] | Frame | None = None,
    audit: _Int | None = None,
    audited: str | PathLike[str] | Frame | None = None,
    interval: _Float | None = 0.95,
    seed: _Int | None = 0,
    template: str | None = None,
    model: str | PathLike[str] | None = None,
    endpoint: str | None = None,
    verdict: Literal["probabilities", "json"] | None = None,
    cache: str | PathLike[str] | None = None,
    concurrency: _Int | None = None,
    timeout: _Float | None = None,
    max_tokens: _Int | None = None,
    dry_run: _Bool | None = False,
    reading: str | PathLike[str] | Mapping[str, Any] | None = None,
    format: Literal[
        "pgf",
        "cmt",
        "round",
        "label-studio",
        "prodigy",
        "argilla",
        "mturk",
        "toloka",
        "brat",
        "iob",
        "hotcrp",
        "easychair",
        "openreview",
        "canvas",
        "moodle",
        "google-forms",
        "microsoft-forms",
        "preflib",
        "arena",
        "doccano",
        "table",
    ]
    | str
    | None = None,
    task: str | _Int | None = None,
    rater: str | _Int | None = None,
    item: str | _Int | Sequence[str | int] | None = None,
    author: str | _Int | None = None,
    value: str | _Int | Iterable[str | _Int] | None = (),
    question: str | _Int | None = None,
    weight: str | _Int | None = None,
    ignore: str | _Int | Iterable[str | _Int] | None = (),
    kind: Literal["scores", "rankings", "labels", "sets", "spans", "regions", "text"] | None = None,
    scale: str | Iterable[_Float | str] | None = None,
    order: str | Iterable[str | _Float] | None = (),
    lower_is_better: _Bool | None = False,
    duplicates: Literal["last", "mean", "error"] | None = None,
    layout: Literal[
        "long",
        "rater-columns",
        "item-columns",
        "review-columns",
        "rank-columns",
        "ranking-cells",
        "winner-loser",
        "wins",
        "side-scores",
        "win-matrix",
        "best-worst",
        "counts",
        "cross-table",
    ]
    | None = None,
    header: _Int | None = None,
    levels: str | Iterable[Literal["rater", "item", "question"]] | None = (),
    decimal: Literal[".", ","] | None = None,
    missing: str | Iterable[str | _Float] | None = None,
    exact_ids: _Bool | None = False,
    split: str | None = None,
    sides: str | Iterable[str | _Float] | None = None,
    outcomes: str | Iterable[str | _Float] | None = (),
    empty: Literal["missing", "none"] | None = None,
    unranked: Literal["ignore", "last"] | None = "ignore",
    slots: str | None = None,
    rater_prefix: str | None = None,
    identities: str | PathLike[str] | None = None,
    gold_from: str | _Float | Iterable[str | _Float] | None = (),
    context: str | _Int | Iterable[str | _Int] | None = (),
    sheet: str | _Int | None = None,
    encoding: str | None = None,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> AgreeResult:
    """Measure agreement, decide each item, and judge the raters.

    `coefficients=[]`, `consensus=None`, `raters=False` and `intervals=False` each skip that work.

    Parameters
    ----------
    data : Judgements, or anything that `read` takes
    facet : a list (each text or a whole number)
        A further source of variation, such as the station; give NAME:columns if each has a column of
        scores.
    soft : a list (each text or a function)
        Read the answers as free text, and compare them by one or more of: exact, jaccard, masi,
        levenshtein, indel, lcs, embedding, nli, llm.
    level : one of 'nominal', 'ordinal', 'interval', 'ratio'
        The level of measurement (default: inferred).
    coefficients : a list (each text)
        The coefficients to compute and print, such as krippendorff_alpha (default: compute all that suit).
    consensus : one of 'auto', 'calibrated', 'dawid_skene', 'majority', 'mean', 'none', default 'auto'
        How each item is decided; auto is calibrated for labels, and mean for scores.
    gold : a path or a DataFrame or a dict
        Known answers for some items, which decide those items and test the raters.
    reliability_from : a path or a DataFrame or a dict or a result
        An earlier run's raters.csv, whose weights become the raters' votes.
    fail_under : a number
        Fail (exit 3) if a question's leading coefficient is under X.
    overlap : a number, default 0.5
        The least overlap, as intersection over union, at which two regions match.
    raters : True or False, default True
        False: do not assess the raters.
    intervals : True or False, default True
        False: leave out the intervals.
    model_raters : a list (each text)
        The raters that are models, which are tested against the people and do not vote.
    epsilon : a number, default 0.1
        How far a model may trail a person: 0.1 for a crowd, up to 0.2 for experts.
    confidence : text or a whole number
        The column of the models' own confidence, which helps to tell which items need people.
    by : text or a whole number
        Measure agreement in each group: give a column, day, week, month, or COLUMN:week.
    relabel : a whole number
        List the N labels to get next, and from whom.
    pair : a list (each text)
        Two raters for a cross-table and Bland-Altman limits (default: the only two).
    margin : a number
        Say how many items would give an interval of plus or minus M.
    methods : True or False
        Print a methods paragraph; the report always has one.
    matching : one of 'hungarian', 'greedy'
        How the texts of two sets are paired (default hungarian).
    calibration : a path or a DataFrame
        Pairs of texts, to fit the correction for your own nli model.
    audit : a whole number
        Write N pairs of texts for a person to mark.
    audited : a path or a DataFrame
        Read the marked pairs back, and correct soft kappa by them.
    interval : a number, default 0.95
        The level of intervals.
    seed : a whole number, default 0
        The seed of random draws.
    template : text
        A sentence to put each text in: "The patient has {}.".
    model : a path
        A hub name or folder; for llm, a model that the server has.
    endpoint : text
        An OpenAI-compatible server; its key is $PEERRANK_API_KEY.
    verdict : one of 'probabilities', 'json'
        How the judge's answer is read (default: token probabilities).
    cache : a path
        Where models' answers are kept, or 'off'.
    concurrency : a whole number
        How many requests run at once (default 4).
    timeout : a number
        How long to wait for each request (default 60).
    max_tokens : a whole number
        The limit for a JSON verdict, thinking included (default 2000).
    dry_run : True or False
        Say what would be sent to the server, and send nothing.
    reading : a path or a dict
        The reading.toml of an earlier run, to apply with no guessing.
    format : one of 'pgf', 'cmt', 'round', 'label-studio', 'prodigy', 'argilla', 'mturk', 'toloka', 'brat', 'iob', 'hotcrp', 'easychair', 'openreview', 'canvas', 'moodle', 'google-forms', 'microsoft-forms', 'preflib', 'arena', 'doccano', 'table'
        The format, such as pgf, table, cmt or label-studio (default: detected).
    task : text or a whole number
        The assignment or track; @file or @sheet takes it from that name.
    rater : text or a whole number
        Who judged; @file or @sheet takes it from that name.
    item : text or a whole number
        What was judged; A+B if two columns name it together, or @row for each row.
    author : text or a whole number
        Who made the item.
    value : a list (each text or a whole number)
        A column or question to use (default: all).
    question : text or a whole number
        The column whose cells name the questions.
    weight : text or a whole number
        How many times a row counts.
    ignore : a list (each text or a whole number)
        A column of a table to leave unused.
    kind : one of 'scores', 'rankings', 'labels', 'sets', 'spans', 'regions', 'text'
        What the values are.
    scale : a list (each a number)
        The possible scores; for a negative MIN write --scale=-3,3.
    order : a list (each text)
        Worded categories, from lowest to highest.
    lower_is_better : True or False
        The lowest score is the best.
    duplicates : one of 'last', 'mean', 'error'
        What to do if a rater judged an item twice (default: last).
    layout : one of 'long', 'rater-columns', 'item-columns', 'review-columns', 'rank-columns', 'ranking-cells', 'winner-loser', 'wins', 'side-scores', 'win-matrix', 'best-worst', 'counts', 'cross-table'
        What the rows and columns of a table stand for.
    header : a whole number
        How many rows name the columns: 0, 1 or 2 (default: detected).
    levels : a list (each 'rater' or 'item' or 'question')
        What the two parts of a column's name stand for, such as rater,question.
    decimal : one of '.', ','
        The decimal mark, . or , (default: detected).
    missing : a list (each text)
        What stands for no answer in a table, besides a blank.
    exact_ids : True or False
        Keep apart ids and labels that differ only in case or spacing.
    split : text
        What separates several labels or texts in one cell.
    sides : a list (each text)
        The two columns or fields that hold the items of a pair.
    outcomes : a list (each text)
        What a table writes when the left side wins, when the right does, and for a tie.
    empty : one of 'missing', 'none'
        Whether an empty answer is no answer, or 'none apply'.
    unranked : one of 'ignore', 'last', default 'ignore'
        What to do with the items that a ranking leaves out.
    slots : text
        For MTurk HITs that hold several items: a pattern that finds the slot in a column's name.
    rater_prefix : text
        For Prodigy: text to remove from the start of raters' names.
    identities : a path
        A table that maps each alias of a rater to the person.
    gold_from : a list (each text)
        A rater, such as a teacher, whose scores count as known answers.
    context : a list (each text or a whole number)
        A column that describes the judgements, such as a confidence, and is not a question.
    sheet : text or a whole number
        The sheet of a workbook.
    encoding : text
        The text encoding, such as cp1251 or shift_jis (default: detected).
    progress : a function
        Called with (stage, done, total) during long work.

    Examples
    --------
    >>> result = peerrank.agree("examples/tickets/labels.csv")
    >>> result.raters.query("flag == 'at chance'")["rater"].tolist()
    ['gus']
    """

def assign(
    roster: str | PathLike[str] | DataFrame,
    reviews: _Int,
    *,
    conflicts: str | PathLike[str] | Frame | Iterable[str | PathLike[str] | Frame] | None = None,
    keep: str | PathLike[str] | Frame | None = None,
    reliability_from: str | PathLike[str] | Frame | Keyed | RatedResult | None = None,
    individual: _Bool | None = False,
    pairs: _Bool | None = False,
    items: str | PathLike[str] | Frame | None = None,
    cap: _Int | None = None,
    bids: str | PathLike[str] | Frame | None = None,
    student: str | _Int | None = None,
    group: str | _Int | None = None,
    seed: _Int | None = 0,
    sheet: str | _Int | None = None,
    encoding: str | None = None,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> AssignResult:
    """Decide who reviews what, with loads as even as they can be.

    Nobody reviews their own or their group's work, or against a conflict. The design is connected where that is
    possible, and a warning says why where it is not. With `keep`, joiners and leavers change an earlier plan as little
    as these rules allow, and its answers are carried over.

    Parameters
    ----------
    roster : a path or a DataFrame
        The students or reviewers, with any groups, conflicts and caps.
    reviews : a whole number
        The reviews, or comparisons, that each item gets.
    conflicts : a list (each a path or a DataFrame)
        Pairs who may not review each other, or reviewers and papers; may repeat.
    keep : a path or a DataFrame
        An earlier assignments.csv, of which as much as possible stays.
    reliability_from : a path or a DataFrame or a dict or a result
        Spread the reliable reviewers, by an earlier raters.csv.
    individual : True or False
        Members of a group each hand in their own work.
    pairs : True or False
        Deal pairs to compare: the first round of comparative judgement.
    items : a path or a DataFrame
        What is to be reviewed, where it is not the roster's own work.
    cap : a whole number
        The most reviews for anyone who has no cap in the roster.
    bids : a path or a DataFrame
        What each reviewer would like: reviewer,paper,bid.
    student : text or a whole number
        The students' or reviewers' ids (default: detected).
    group : text or a whole number
        Their groups, or 'none' (default: detected).
    seed : a whole number, default 0
        The seed of random draws.
    sheet : text or a whole number
        The sheet of a workbook.
    encoding : text
        The text encoding, such as cp1251 or shift_jis (default: detected).
    progress : a function
        Called with (stage, done, total) during long work.

    Raises
    ------
    InputError
        If the request cannot be met. It says which constraint is in the way.

    Examples
    --------
    >>> result = peerrank.assign("examples/assign/roster.csv", 6)
    >>> result.connected, set(result.assignments["item"].value_counts())
    (True, {6})
    """

def course(
    file: str | PathLike[str],
    *,
    pages: _Bool | None = True,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> CourseResult:
    """Grade a term by its course file: the work, the reviewing, teams and appeals, down to a gradebook to upload.

    Parameters
    ----------
    file : a path
        The course file, in TOML. `peerrank course FILE --init` writes one to start from.
    pages : True or False, default True
        False: leave out the page for each student.
    progress : a function
        Called with (stage, done, total) during long work.

    Raises
    ------
    InputError
        For a mistake in the course file, or in a file that it names. It names the key.

    Examples
    --------
    >>> term = peerrank.course("examples/course/course.toml")
    >>> list(term.grades.columns)
    ['student', 'assignment', 'work', 'reviewing', 'factor', 'grade', 'note']
    """

def extract(
    papers: str | PathLike[str] | Sequence[str | PathLike[str]],
    *,
    annotator: str | Iterable[str],
    domain: str | None = None,
    graph: str | PathLike[str] | Frame | Iterable[Any] | Mapping[Any, Any] | None = None,
    single_pass: _Bool | None = False,
    segment: _Int | None = 3000,
    relevance: _Float | None = 0.2,
    prompts: str | PathLike[str] | None = None,
    timeout: _Float | None = 300,
    max_tokens: _Int | None = 4096,
    cache: str | PathLike[str] | None = None,
    concurrency: _Int | None = None,
    dry_run: _Bool | None = False,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> ExtractResult:
    """Have language models each extract triples from every paper. `save` writes the files that `triples` takes.

    A triple is kept only if its supporting quote is in the paper. Answers are cached, so a repeated call asks only
    for what is missing. A paper that fails is skipped and named.

    Parameters
    ----------
    papers : a path, or a list of them
        Text, Markdown or PDF files, or folders of them.
    annotator : a list (each text)
        A language model, as [NAME=]MODEL@URL. Its key is $PEERRANK_API_KEY_NAME, else $PEERRANK_API_KEY.
    domain : text
        What the graph is about, such as oncology; relevance is judged by it.
    graph : a path or a DataFrame or a list (each anything) or a dict
        An existing graph whose names the models should use.
    single_pass : True or False
        The baseline: one request with the whole paper, in place of the stages.
    segment : a whole number, default 3000
        The longest passage in one request.
    relevance : a number, default 0.2
        Passages that score less are not read further.
    prompts : a path
        A folder of STAGE.txt files that replace our instructions.
    timeout : a number, default 300
        How long to wait for each request.
    max_tokens : a whole number, default 4096
        The limit for each reply, thinking included.
    cache : a path
        Where models' answers are kept, or 'off'.
    concurrency : a whole number
        How many requests run at once (default 4).
    dry_run : True or False
        Say what would be sent to the server, and send nothing.
    progress : a function
        Called with (stage, done, total) during long work.

    Examples
    --------
    >>> plan = peerrank.extract("examples/papers", annotator="m@http://127.0.0.1:8080/v1", dry_run=True)
    >>> plan.annotators[["annotator", "requests"]].values.tolist()
    [['m', 2]]
    """

def grade(
    data: Judgements
    | str
    | PathLike[str]
    | DataFrame
    | Frame
    | ndarray
    | bytes
    | OpenFile
    | Mapping[Any, Any]
    | Sequence[Any],
    *,
    method: Literal["auto", "mal", "mals", "bt", "thur", "pl", "scavg", "ncs"]
    | Literal["AUTO", "MAL", "MALS", "BT", "THUR", "PL", "SCAVG", "NCS"]
    | None = "auto",
    use: Literal["scores", "order"] | None = None,
    criteria: Literal["each", "sum"] | None = "each",
    rubric: str | PathLike[str] | Frame | None = None,
    confidence: str | _Int | None = None,
    self_reviews: _Bool | None = False,
    top: _Int | None = None,
    reliability_from: str | PathLike[str] | Frame | Keyed | RatedResult | None = None,
    reliability: _Bool | None = True,
    intervals: _Bool | None = True,
    gold: str | PathLike[str] | Frame | Keyed | Literal[False] | None = None,
    curve: Iterable[_Float] | None = None,
    regrade: _Int | None = None,
    cutoff: _Float | str | Mapping[str, float] | Iterable[_Float | str | Mapping[str, float]] | None = None,
    roster: str | PathLike[str] | Frame | None = None,
    student: str | _Int | None = None,
    group: str | _Int | None = None,
    feedback: _Bool | None = False,
    covariate: str | Sequence[str | int] | Iterable[str | Sequence[str | int]] | None = (),
    cluster: str | _Int | None = None,
    elo: _Bool | None = False,
    next_pairs: _Int | None = None,
    target_reliability: _Float | None = 0.9,
    iterations: _Int | None = None,
    borda: _Bool | None = False,
    kemen: _Bool | None = False,
    exact: _Bool | None = False,
    model_ties: _Bool | None = False,
    adjacent_pairs: _Bool | None = False,
    time_limit: _Float | None = 60.0,
    interval: _Float | None = 0.95,
    seed: _Int | None = 0,
    reading: str | PathLike[str] | Mapping[str, Any] | None = None,
    format: Literal[
        "pgf",
        "cmt",
        "round",
        "label-studio",
        "prodigy",
        "argilla",
        "mturk",
        "toloka",
        "brat",
        "iob",
        "hotcrp",
        "easychair",
        "openreview",
        "canvas",
        "moodle",
        "google-forms",
        "microsoft-forms",
        "preflib",
        "arena",
        "doccano",
        "table",
    ]
    | str
    | None = None,
    task: str | _Int | None = None,
    rater: str | _Int | None = None,
    item: str | _Int | Sequence[str | int] | None = None,
    author: str | _Int | None = None,
    value: str | _Int | Iterable[str | _Int] | None = (),
    question: str | _Int | None = None,
    weight: str | _Int | None = None,
    ignore: str | _Int | Iterable[str | _Int] | None = (),
    kind: Literal["scores", "rankings", "labels", "sets", "spans", "regions", "text"] | None = None,
    scale: str | Iterable[_Float | str] | None = None,
    order: str | Iterable[str | _Float] | None = (),
    lower_is_better: _Bool | None = False,
    duplicates: Literal["last", "mean", "error"] | None = None,
    layout: Literal[
        "long",
        "rater-columns",
        "item-columns",
        "review-columns",
        "rank-columns",
        "ranking-cells",
        "winner-loser",
        "wins",
        "side-scores",
        "win-matrix",
        "best-worst",
        "counts",
        "cross-table",
    ]
    | None = None,
    header: _Int | None = None,
    levels: str | Iterable[Literal["rater", "item", "question"]] | None = (),
    decimal: Literal[".", ","] | None = None,
    missing: str | Iterable[str | _Float] | None = None,
    exact_ids: _Bool | None = False,
    split: str | None = None,
    sides: str | Iterable[str | _Float] | None = None,
    outcomes: str | Iterable[str | _Float] | None = (),
    empty: Literal["missing", "none"] | None = None,
    unranked: Literal["ignore", "last"] | None = "ignore",
    slots: str | None = None,
    rater_prefix: str | None = None,
    identities: str | PathLike[str] | None = None,
    gold_from: str | _Float | Iterable[str | _Float] | None = (),
    context: str | _Int | Iterable[str | _Int] | None = (),
    facet: str | _Int | Iterable[str | _Int] | None = (),
    sheet: str | _Int | None = None,
    encoding: str | None = None,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> GradeResult:
    """Score the items from scores, rankings or pairs, and judge their raters.

    Parameters
    ----------
    data : Judgements, or anything that `read` takes
    method : one of 'auto', 'mal', 'mals', 'bt', 'thur', 'pl', 'scavg', 'ncs', default 'auto'
        The model to fit.
    use : one of 'scores', 'order'
        What to grade where the method could take either (default: scores).
    criteria : one of 'each', 'sum', default 'each'
        Grade rubric criteria one by one, or their sum.
    rubric : a path or a DataFrame
        Grade the columns in this table of criterion,max,weight, and their total out of 100.
    confidence : text or a whole number
        The raters' own confidence, so that surer reviews count for more.
    self_reviews : True or False
        With no authors given, count a rater's review of the item with their own id.
    top : a whole number
        Give each item's probability of being in the top K of its task.
    reliability_from : a path or a DataFrame or a dict or a result
        Start from the raters' reliabilities in an earlier run's results.
    reliability : True or False, default True
        False: treat all raters alike.
    intervals : True or False, default True
        False: leave out the intervals.
    gold : a path or a DataFrame or a dict or False
        Staff grades for some items, which those items keep and which calibrate the rest. False: ignore the
        staff grades in an export.
    curve : a list (each a number)
        Give each task's results this mean and standard deviation.
    regrade : a whole number
        List the N items that staff should grade next.
    cutoff : a list (each a number or text or a dict)
        A pass mark, or one of several such as A=70: give each item's band and its chance.
    roster : a path or a DataFrame
        Write gradebook.csv for the students and groups in this list.
    student : text or a whole number
        The roster's column of ids (default: detected).
    group : text or a whole number
        The roster's column of groups, or 'none' (default: detected).
    feedback : True or False
        Write a page for each submission, without reviewers' identities.
    covariate : a list (each text or a list (each text or a whole number))
        Control for two columns that describe the sides, such as the answers' lengths.
    cluster : text or a whole number
        The column of what several votes share, such as a prompt (default: an arena export's prompts).
    elo : True or False
        Give scores on the Elo scale: a mean of 1000, and 400 points for odds of 10 to 1.
    next_pairs : a whole number
        Write the N pairs to judge next, with their judges.
    target_reliability : a number, default 0.9
        Forecast how many more comparisons this reliability needs.
    iterations : a whole number
        Rounds of fitting (default: to convergence).
    borda : True or False
        For mal: order by weighted mean rank instead of the greedy rule.
    kemen : True or False
        For mal: then swap neighbours until no swap helps (local Kemenisation).
    exact : True or False
        For mal: find the optimal Kemeny ranking by integer programming.
    model_ties : True or False
        For bt, thur, pl: count a tie as evidence that two items are alike.
    adjacent_pairs : True or False
        For bt, thur: use only pairs from neighbouring places of a list.
    time_limit : a number, default 60.0
        The longest time that --exact may search.
    interval : a number, default 0.95
        The level of intervals.
    seed : a whole number, default 0
        The seed of random draws.
    reading : a path or a dict
        The reading.toml of an earlier run, to apply with no guessing.
    format : one of 'pgf', 'cmt', 'round', 'label-studio', 'prodigy', 'argilla', 'mturk', 'toloka', 'brat', 'iob', 'hotcrp', 'easychair', 'openreview', 'canvas', 'moodle', 'google-forms', 'microsoft-forms', 'preflib', 'arena', 'doccano', 'table'
        The format, such as pgf, table, cmt or label-studio (default: detected).
    task : text or a whole number
        The assignment or track; @file or @sheet takes it from that name.
    rater : text or a whole number
        Who judged; @file or @sheet takes it from that name.
    item : text or a whole number
        What was judged; A+B if two columns name it together, or @row for each row.
    author : text or a whole number
        Who made the item.
    value : a list (each text or a whole number)
        A column or question to use (default: all).
    question : text or a whole number
        The column whose cells name the questions.
    weight : text or a whole number
        How many times a row counts.
    ignore : a list (each text or a whole number)
        A column of a table to leave unused.
    kind : one of 'scores', 'rankings', 'labels', 'sets', 'spans', 'regions', 'text'
        What the values are.
    scale : a list (each a number)
        The possible scores; for a negative MIN write --scale=-3,3.
    order : a list (each text)
        Worded categories, from lowest to highest.
    lower_is_better : True or False
        The lowest score is the best.
    duplicates : one of 'last', 'mean', 'error'
        What to do if a rater judged an item twice (default: last).
    layout : one of 'long', 'rater-columns', 'item-columns', 'review-columns', 'rank-columns', 'ranking-cells', 'winner-loser', 'wins', 'side-scores', 'win-matrix', 'best-worst', 'counts', 'cross-table'
        What the rows and columns of a table stand for.
    header : a whole number
        How many rows name the columns: 0, 1 or 2 (default: detected).
    levels : a list (each 'rater' or 'item' or 'question')
        What the two parts of a column's name stand for, such as rater,question.
    decimal : one of '.', ','
        The decimal mark, . or , (default: detected).
    missing : a list (each text)
        What stands for no answer in a table, besides a blank.
    exact_ids : True or False
        Keep apart ids and labels that differ only in case or spacing.
    split : text
        What separates several labels or texts in one cell.
    sides : a list (each text)
        The two columns or fields that hold the items of a pair.
    outcomes : a list (each text)
        What a table writes when the left side wins, when the right does, and for a tie.
    empty : one of 'missing', 'none'
        Whether an empty answer is no answer, or 'none apply'.
    unranked : one of 'ignore', 'last', default 'ignore'
        What to do with the items that a ranking leaves out.
    slots : text
        For MTurk HITs that hold several items: a pattern that finds the slot in a column's name.
    rater_prefix : text
        For Prodigy: text to remove from the start of raters' names.
    identities : a path
        A table that maps each alias of a rater to the person.
    gold_from : a list (each text)
        A rater, such as a teacher, whose scores count as known answers.
    context : a list (each text or a whole number)
        A column that describes the judgements, such as a confidence, and is not a question.
    facet : a list (each text or a whole number)
        A column of conditions, such as stations; an item under each condition is read as an item of its
        own.
    sheet : text or a whole number
        The sheet of a workbook.
    encoding : text
        The text encoding, such as cp1251 or shift_jis (default: detected).
    progress : a function
        Called with (stage, done, total) during long work.

    Examples
    --------
    >>> result = peerrank.grade("examples/class/reviews.csv", top=5)
    >>> int(result.items["p_top"].sum().round())
    5
    """

def read(
    data: str | PathLike[str] | DataFrame | Frame | ndarray | bytes | OpenFile | Mapping[Any, Any] | Sequence[Any],
    *,
    reading: str | PathLike[str] | Mapping[str, Any] | None = None,
    format: Literal[
        "pgf",
        "cmt",
        "round",
        "label-studio",
        "prodigy",
        "argilla",
        "mturk",
        "toloka",
        "brat",
        "iob",
        "hotcrp",
        "easychair",
        "openreview",
        "canvas",
        "moodle",
        "google-forms",
        "microsoft-forms",
        "preflib",
        "arena",
        "doccano",
        "table",
    ]
    | str
    | None = None,
    task: str | _Int | None = None,
    rater: str | _Int | None = None,
    item: str | _Int | Sequence[str | int] | None = None,
    author: str | _Int | None = None,
    value: str | _Int | Iterable[str | _Int] | None = (),
    question: str | _Int | None = None,
    weight: str | _Int | None = None,
    ignore: str | _Int | Iterable[str | _Int] | None = (),
    kind: Literal["scores", "rankings", "labels", "sets", "spans", "regions", "text"] | None = None,
    scale: str | Iterable[_Float | str] | None = None,
    order: str | Iterable[str | _Float] | None = (),
    lower_is_better: _Bool | None = False,
    duplicates: Literal["last", "mean", "error"] | None = None,
    layout: Literal[
        "long",
        "rater-columns",
        "item-columns",
        "review-columns",
        "rank-columns",
        "ranking-cells",
        "winner-loser",
        "wins",
        "side-scores",
        "win-matrix",
        "best-worst",
        "counts",
        "cross-table",
    ]
    | None = None,
    header: _Int | None = None,
    levels: str | Iterable[Literal["rater", "item", "question"]] | None = (),
    decimal: Literal[".", ","] | None = None,
    missing: str | Iterable[str | _Float] | None = None,
    exact_ids: _Bool | None = False,
    split: str | None = None,
    sides: str | Iterable[str | _Float] | None = None,
    outcomes: str | Iterable[str | _Float] | None = (),
    empty: Literal["missing", "none"] | None = None,
    unranked: Literal["ignore", "last"] | None = "ignore",
    slots: str | None = None,
    rater_prefix: str | None = None,
    identities: str | PathLike[str] | None = None,
    gold_from: str | _Float | Iterable[str | _Float] | None = (),
    context: str | _Int | Iterable[str | _Int] | None = (),
    facet: str | _Int | Iterable[str | _Int] | None = (),
    sheet: str | _Int | None = None,
    encoding: str | None = None,
) -> Judgements:
    """Read judgements. The format, the header and the columns are detected.

    Parameters
    ----------
    data : a path, a DataFrame, a list of dicts, an array, bytes or an open file, or a list of these
        A path may be a file, a folder, an archive, or `-` for standard input. A frame may be of pandas, Polars or
        Arrow. An array needs `layout`, and has no header and no column of ids. A list of `(winner, loser)` tuples is
        read as pairs. A pair such as `("ana.csv", content)` gives a name to anything but a path.
    reading : a path or a dict
        The reading.toml of an earlier run, to apply with no guessing.
    format : one of 'pgf', 'cmt', 'round', 'label-studio', 'prodigy', 'argilla', 'mturk', 'toloka', 'brat', 'iob', 'hotcrp', 'easychair', 'openreview', 'canvas', 'moodle', 'google-forms', 'microsoft-forms', 'preflib', 'arena', 'doccano', 'table'
        The format, such as pgf, table, cmt or label-studio (default: detected).
    task : text or a whole number
        The assignment or track; @file or @sheet takes it from that name.
    rater : text or a whole number
        Who judged; @file or @sheet takes it from that name.
    item : text or a whole number
        What was judged; A+B if two columns name it together, or @row for each row.
    author : text or a whole number
        Who made the item.
    value : a list (each text or a whole number)
        A column or question to use (default: all).
    question : text or a whole number
        The column whose cells name the questions.
    weight : text or a whole number
        How many times a row counts.
    ignore : a list (each text or a whole number)
        A column of a table to leave unused.
    kind : one of 'scores', 'rankings', 'labels', 'sets', 'spans', 'regions', 'text'
        What the values are.
    scale : a list (each a number)
        The possible scores; for a negative MIN write --scale=-3,3.
    order : a list (each text)
        Worded categories, from lowest to highest.
    lower_is_better : True or False
        The lowest score is the best.
    duplicates : one of 'last', 'mean', 'error'
        What to do if a rater judged an item twice (default: last).
    layout : one of 'long', 'rater-columns', 'item-columns', 'review-columns', 'rank-columns', 'ranking-cells', 'winner-loser', 'wins', 'side-scores', 'win-matrix', 'best-worst', 'counts', 'cross-table'
        What the rows and columns of a table stand for.
    header : a whole number
        How many rows name the columns: 0, 1 or 2 (default: detected).
    levels : a list (each 'rater' or 'item' or 'question')
        What the two parts of a column's name stand for, such as rater,question.
    decimal : one of '.', ','
        The decimal mark, . or , (default: detected).
    missing : a list (each text)
        What stands for no answer in a table, besides a blank.
    exact_ids : True or False
        Keep apart ids and labels that differ only in case or spacing.
    split : text
        What separates several labels or texts in one cell.
    sides : a list (each text)
        The two columns or fields that hold the items of a pair.
    outcomes : a list (each text)
        What a table writes when the left side wins, when the right does, and for a tie.
    empty : one of 'missing', 'none'
        Whether an empty answer is no answer, or 'none apply'.
    unranked : one of 'ignore', 'last', default 'ignore'
        What to do with the items that a ranking leaves out.
    slots : text
        For MTurk HITs that hold several items: a pattern that finds the slot in a column's name.
    rater_prefix : text
        For Prodigy: text to remove from the start of raters' names.
    identities : a path
        A table that maps each alias of a rater to the person.
    gold_from : a list (each text)
        A rater, such as a teacher, whose scores count as known answers.
    context : a list (each text or a whole number)
        A column that describes the judgements, such as a confidence, and is not a question.
    facet : a list (each text or a whole number)
        A column of conditions, such as stations; an item under each condition is read as an item of its
        own.
    sheet : text or a whole number
        The sheet of a workbook.
    encoding : text
        The text encoding, such as cp1251 or shift_jis (default: detected).

    Raises
    ------
    InputError
        For input that is broken or ambiguous. It names the place and the cause, and its `suggestions` hold
        the options of up to three readings, with their counts.

    Examples
    --------
    >>> data = peerrank.read("examples/class/reviews.csv", scale=(0, 10))
    >>> [question.kind for question in data.questions]
    ['scores']
    """

def transcribe(
    scans: str | PathLike[str] | Sequence[str | PathLike[str]],
    *,
    annotator: str | Iterable[str],
    columns: str | Iterable[str] | None = (),
    prompt: str | PathLike[str] | None = None,
    language: str | None = "eng",
    max_side: _Int | None = 2048,
    timeout: _Float | None = 300,
    max_tokens: _Int | None = 4096,
    cache: str | PathLike[str] | None = None,
    concurrency: _Int | None = None,
    dry_run: _Bool | None = False,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> TranscribeResult:
    """Have OCR engines and vision models each read every scan. `save` writes the folders that `Triangle.init` takes.

    Answers are cached, so a repeated call asks only for what is missing. A document that fails is skipped and named.

    Parameters
    ----------
    scans : a path, or a list of them
        PNG, JPEG, TIFF or PDF files, or folders of them. A file is one document, however many pages it has.
    annotator : a list (each text)
        Tesseract, rapidocr, a vision model as MODEL@URL, or one that also sees an engine's text as
        tesseract+MODEL@URL; NAME= may stand before each. A key is $PEERRANK_API_KEY_NAME, else
        $PEERRANK_API_KEY.
    columns : a list (each text)
        The scans are tables with these columns (default: running text).
    prompt : a path
        A text file of instructions for the models, in place of ours.
    language : text, default 'eng'
        The language for Tesseract, such as deu or eng+fra.
    max_side : a whole number, default 2048
        A larger page is scaled down to this for the models.
    timeout : a number, default 300
        How long to wait for each request.
    max_tokens : a whole number, default 4096
        The limit for each reply, thinking included.
    cache : a path
        Where models' answers are kept, or 'off'.
    concurrency : a whole number
        How many requests run at once (default 4).
    dry_run : True or False
        Say what would be sent to the server, and send nothing.
    progress : a function
        Called with (stage, done, total) during long work.

    Examples
    --------
    >>> plan = peerrank.transcribe("examples/adjudication/scans", annotator="m@http://127.0.0.1:8080/v1", dry_run=True)
    >>> plan.annotators[["annotator", "requests"]].values.tolist()
    [['m', 3]]
    """

def triples(
    data: str
    | PathLike[str]
    | Frame
    | Sequence[Any]
    | Mapping[Any, Any]
    | Sequence[str | PathLike[str] | Frame | Sequence[Any] | Mapping[Any, Any]]
    | Mapping[str, str | PathLike[str] | Frame | Sequence[Any] | Mapping[Any, Any]],
    *,
    soft: Literal["exact", "jaccard", "masi", "levenshtein", "indel", "lcs", "embedding", "nli", "llm"]
    | Callable[[str, str], float]
    | None = None,
    graph: str | PathLike[str] | Frame | Iterable[Any] | Mapping[Any, Any] | None = None,
    aliases: str | PathLike[str] | Frame | Iterable[Any] | Mapping[Any, Any] | None = None,
    symmetric: str | Iterable[str] | None = (),
    weights: Iterable[_Float] | None = (0.5, 0.25, 0.25),
    threshold: _Float | None = 0.6,
    opposed: str | PathLike[str] | Frame | Iterable[Any] | Mapping[Any, Any] | None = None,
    margin: _Float | None = 0.1,
    reliability: _Bool | None = True,
    reliability_from: str | PathLike[str] | Frame | Keyed | RatedResult | None = None,
    workspace: str | PathLike[str] | Iterable[str | PathLike[str]] | None = None,
    judge: Literal["llm"] | None = None,
    reference: str | PathLike[str] | Frame | Iterable[Any] | Mapping[Any, Any] | None = None,
    verifier: str | None = None,
    audit: _Int | None = None,
    audited: str | PathLike[str] | Frame | Iterable[str | PathLike[str] | Frame] | None = None,
    similarity: _Float | None = None,
    rater: str | _Int | None = None,
    decimal: Literal[".", ","] | None = None,
    template: str | None = None,
    model: str | PathLike[str] | None = None,
    endpoint: str | None = None,
    verdict: Literal["probabilities", "json"] | None = None,
    cache: str | PathLike[str] | None = None,
    concurrency: _Int | None = None,
    timeout: _Float | None = None,
    max_tokens: _Int | None = None,
    dry_run: _Bool | None = False,
    sheet: str | _Int | None = None,
    encoding: str | None = None,
    interval: _Float | None = 0.95,
    seed: _Int | None = 0,
    progress: Callable[[str, int, int | None], object] | None = None,
) -> TriplesResult:
    """Merge several extractors' triples, reject the weak ones and settle their conflicts, also with `graph`.

    A triple is accepted if the sum of its confidence, clarity and relevance, by `weights`, reaches `threshold`, as in
    KARMA (Lu and Wang 2025). Of two opposed triples, the one with more evidence stays. If it leads by no more than
    `margin`, both are for review: people decide in the `workspace`, or the `judge` does.

    Parameters
    ----------
    data : a file, a folder, a DataFrame or a list of records; a list of those; or a dict of them by extractor
    soft : one of 'exact', 'jaccard', 'masi', 'levenshtein', 'indel', 'lcs', 'embedding', 'nli', 'llm'
        Also merge entities that are alike by: exact, jaccard, masi, levenshtein, indel, lcs, embedding,
        nli, llm.
    graph : a path or a DataFrame or a list (each anything) or a dict
        An existing graph to add to; its file never changes.
    aliases : a path or a DataFrame or a list (each anything) or a dict
        A table of alias and entity.
    symmetric : a list (each text)
        Further relations that read the same both ways.
    weights : a list (each a number), default (0.5, 0.25, 0.25)
        The weights of confidence, clarity and relevance.
    threshold : a number, default 0.6
        The score from which a triple is accepted.
    opposed : a path or a DataFrame or a list (each anything) or a dict
        A table of further opposed relations.
    margin : a number, default 0.1
        A lead in evidence up to this is a close call.
    reliability : True or False, default True
        False: give every extractor the same weight.
    reliability_from : a path or a DataFrame or a dict or a result
        Weights from an earlier raters.csv.
    workspace : a list (each a path)
        Send close calls to this triangle workspace, and read its answers.
    judge : one of 'llm'
        Put close calls to the --model at --endpoint.
    reference : a path or a DataFrame or a list (each anything) or a dict
        A true graph, for precision and recall.
    verifier : text
        [NAME=]MODEL@URL: a model that extracted none of them judges the accepted triples.
    audit : a whole number
        Sample N accepted triples a domain for two experts.
    audited : a list (each a path or a DataFrame)
        The experts' sheet, or a copy each.
    similarity : a number
        The similarity from which entities merge (default: the measure's).
    rater : text or a whole number
        The column that names the extractor; or @file, or @folder (default: detected).
    decimal : one of '.', ','
        The decimal mark, . or , (default: detected).
    template : text
        A sentence to put each text in: "The patient has {}.".
    model : a path
        A hub name or folder; for llm, a model that the server has.
    endpoint : text
        An OpenAI-compatible server; its key is $PEERRANK_API_KEY.
    verdict : one of 'probabilities', 'json'
        How the judge's answer is read (default: token probabilities).
    cache : a path
        Where models' answers are kept, or 'off'.
    concurrency : a whole number
        How many requests run at once (default 4).
    timeout : a number
        How long to wait for each request (default 60).
    max_tokens : a whole number
        The limit for a JSON verdict, thinking included (default 2000).
    dry_run : True or False
        Say what would be sent to the server, and send nothing.
    sheet : text or a whole number
        The sheet of a workbook.
    encoding : text
        The text encoding, such as cp1251 or shift_jis (default: detected).
    interval : a number, default 0.95
        The level of intervals.
    seed : a whole number, default 0
        The seed of random draws.
    progress : a function
        Called with (stage, done, total) during long work.

    Examples
    --------
    >>> alpha = [{"head": "Zorvanib", "relation": "inhibits", "tail": "KRX1", "confidence": 0.9}]
    >>> beta = [{"head": "KRX1", "relation": "is inhibited by", "tail": "zorvanib", "confidence": 0.8}]
    >>> result = peerrank.triples({"alpha": alpha, "beta": beta})
    >>> result.triples[["head", "relation", "tail", "support"]].values.tolist()
    [['Zorvanib', 'inhibits', 'KRX1', 2]]
    """
