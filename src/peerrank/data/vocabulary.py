"""The everyday names of columns, and of the rows and columns that only sum up others."""

import re
from collections.abc import Sequence
from functools import lru_cache

from peerrank.data.names import header_key


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# In each list the first name is ours, and wins where a table has several.
TASK = _words("task assignment homework exercise")
RATER = _words("rater grader reviewer annotator worker judge coder assessor marker evaluator labeler labeller voter")
RATER += _words("referee scorer observer ratedby gradedby reviewedby annotatedby performer")
REVIEWEE = _words("reviewee assessee ratee gradee evaluatee")
ITEM = (*_words("item submission paper essay document doc"), *REVIEWEE, *_words("candidate proposal script"))
AUTHOR = _words("author submitter owner writer")
QUESTION = _words("question criterion criteria aspect dimension rubricitem rubriccriterion")
LIST = _words("list ballot")

# These name a rater or an item only where nothing above does.
PERSON = _words("student participant user person peer")
MAYBE_RATER = _words("respondent expert email emailaddress username")
MAYBE_ITEM = _words("project team talk presentation entry application applicant example instance sample unit subject")
MAYBE_ITEM += _words("case object target stimulus image video sentence tweet post article patient product work group")
LAST_ITEM = _words("id uid key file filename url name title text")

SCORE = _words("score grade rating mark points stars")
RANK = _words("rank ranking position place")
LABEL = _words("label annotation category class tag answer response judgement judgment verdict vote choice code")
VALUE = _words("value")
"""Scores if they are numbers, else labels."""
COLLECTIONS = {"labels": "sets", "tags": "sets", "spans": "spans", "entities": "spans"}
GOLD = _words("gold truth groundtruth truelabel goldlabel goldstandard truescore staffgrade")
GOLD += _words("staffscore")
ASIDE = _words("confidence expertise certainty familiarity confident")
TITLE = _words("title text sentence content")

WINNER = _words("winner preferred chosen better won")
LOSER = _words("loser rejected notchosen worse lost")
SIDES: tuple[tuple[str, str], ...] = (
    ("left", "right"),
    ("itema", "itemb"),
    ("item1", "item2"),
    ("modela", "modelb"),
    ("optiona", "optionb"),
)
SIDES += (("leftitem", "rightitem"), ("itemleft", "itemright"), ("first", "second"), ("a", "b"))
OUTCOME = (*WINNER, *_words("preference outcome result choice label vote verdict"))
TIE = _words("tie tied draw equal same both neither comparable bothbad nopreference")

TIME = _words("updatedat modifiedat lastmodified updated modified timestamp submittedat submitted createdat created")
TIME += _words("datetime time date")
SUM = _words("total sum")
MEAN = _words("average avg mean")
TOTAL = SUM + MEAN + _words("totals grandtotal subtotal median stdev stddev sd count majority consensus classaverage")
TOTAL += _words("overallaverage averages summe gesamt mittelwert durchschnitt moyenne promedio totaal totale")
TOTAL_IDS = sorted(
    form(word) for word in (*SUM, *MEAN, "median", "subtotal", "points possible") for form in (str.title, str.upper)
)
"""As the id of a rater or an item, these suggest a row of totals."""
EXTREMES = _words("n min max minimum maximum range")
"""These sum up only beside a total: alone, they may be names."""
FULL_MARKS = _words("pointspossible maxpoints maxscore maxmarks maximumpoints maximumscore outof")
OCCASION = _words("week round term semester session lab quiz exam milestone phase hw")
REPEAT = _words("trial attempt repeat pass occasion wave visit replicate rep run day")
VERDICT = _words("score label result final finalscore finallabel finalgrade adjudicated agreement")
"""In a wide table these sum up the raters, as totals do."""
REMARK = _words("comment comments note notes feedback remark remarks reason rationale explanation description")
REMARK += _words("kommentar bemerkung bemerkungen commentaire commentaires remarques comentarios observaciones")
CLERICAL = _words("id index row no # name firstname lastname email url status duration seconds timespent leadtime")
CLERICAL += _words("prompt weight")
COUNT = _words("count counts freq frequency n times votes voters ballots numvotes nvotes numvoters nvoters weight")
TALLY = (*COUNT[:-1], *_words("num nvote ncodes annotators raters"))
NO_CHOICE = ("undervote", "overvote", "skipped", "blank", "no preference", "no choice")
START = _words("start begin startoffset startchar charstart startindex startidx startpos spanstart starttoken")
END = _words("end stop endoffset endchar charend endindex endidx endpos spanend endtoken")
PROMPT = _words("prompt promptid questionid")
EXCLUSION = _words("exclude excluded rejected skipped invalid valid cancelled canceled spammer tainted status")

# The lists below are matched against the single words of a name, and only propose what the cells must bear out.
RATER_HINTS = RATER + _words(
    "teacher tutor instructor examiner panelist panellist taster tester doctor physician clinician radiologist reader "
    "pathologist nurse listener juror critic expert respondent participant user appraiser inspector operator auditor "
    "interviewer ann annot turker contributor volunteer member prolific subj dr your by from who email "
    "physio therapist mentor supervisor coach "
    "bewerter gutachter prüfer korrektor évaluateur evaluateur correcteur juge evaluador revisor juez anotador "
    "avaliador"
)
ITEM_HINTS = ITEM + MAYBE_ITEM + _words("task text file clip segment utterance review response slide scan part to")
ITEM_HINTS += _words("system model topic query prompt condition examinee student schüler élève alumno aluno station")
ITEM_HINTS += _words("word presenter evaluating reviewing assessing grading judging")
ATTRIBUTE = _words("age sex gender year group cohort site set batch split fold table room pages version country")
ATTRIBUTE += _words("male female type role latitude longitude")
"""In a wide table these describe the row, and are no raters or items."""
QUESTION_HINTS = QUESTION + _words("trait attribute metric measure skill competency")
RESULT = _words("mean avg average final consensus majority resolved adjudicated agreed conflict disagreement")
RESULT += _words("aggregate aggregated hard soft mos sd std variance diff difference kappa agreement")
CRITERIA = _words(
    "clarity originality novelty quality accuracy fluency adequacy coherence consistency relevance grammar content "
    "style structure organization organisation argument evidence creativity delivery impact feasibility overall "
    "soundness significance correctness helpfulness toxicity sentiment topic emotion stance mechanics vocabulary "
    "ideas voice conventions language design technique teamwork effort"
)
WON = _words("winner winners win wins won winning chosen preferred selected picked better best victor")
LOST = _words("loser losers lose loses lost losing loss rejected unchosen unselected dispreferred worse worst")
SIDE_MARKS: tuple[tuple[str, str], ...] = (
    ("1", "2"),
    ("0", "1"),
    ("a", "b"),
    ("x", "y"),
    ("i", "j"),
    ("l", "r"),
    ("left", "right"),
    ("one", "two"),
)
SIDE_MARKS += (("first", "second"), ("home", "away"), ("home", "visitor"), ("white", "black"))
_UPKEEP = _words(
    "time timer timestamp duration seconds secs sec minutes mins hours ms elapsed latency rt late days date submit "
    "order ip browser useragent created updated submitted started finished wordcount"
)
_BESIDE_UPKEEP = _words(
    "active start end begin finish spent taken total work in on of at page task response reaction lead load view "
    "serving presentation display address button utc s min day submission review completion decision last "
    "rating answer annotation"
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_RANK_NAME = re.compile(r"(?:rank|choice|place|position)#?(\d{1,6})|(\d{1,6})(?:st|nd|rd|th)(?:choice|place)?")
_ID_ENDINGS = _words("id ids uid uuid guid idx hash")

# From the surest way to tell people or items apart to the least.
_ENDINGS = ("", "email", "emailaddress", "id", "username", "name", "no", "nr", "number", "#")
_KNOWN = {*TASK, *RATER, *ITEM, *AUTHOR, *PERSON, *SCORE, *RANK, *VALUE, "label", "winner", "loser", "left", "right"}
_MEAN_NAMES = {*MEAN, *_words("score grade points rating overall")}
_BESIDE_TOTAL = {*SCORE, *_words("scores grades ratings marks class overall peer final weighted of review reviews")}


@lru_cache(maxsize=4096)
def meaning(column: str) -> tuple[str, int]:
    """A column's name reduced to a word, and how surely it identifies: `Reviewer Name` is ("reviewer", 5)."""
    key = header_key(re.sub(r"[(\[][^()\[\]]*[)\]]$|(?:/|out of) ?\d+$", "", column[:200]))
    for sureness, ending in enumerate(_ENDINGS):
        stem = key.removesuffix(ending)
        if stem in _KNOWN or stem in MAYBE_ITEM or stem in MAYBE_RATER or stem in QUESTION or stem in LIST:
            return stem, sureness
    return key, 0


def is_known(cell: object) -> bool:
    return isinstance(cell, str) and meaning(cell.strip())[0] in _KNOWN


def sums_up(name: str) -> bool:
    """Whether a row or column is named like `Total`, `Avg score` or `Class mean (%)`."""
    rest = [word for word in _name_words(name) if word not in _BESIDE_TOTAL]
    return meaning(name)[0] in TOTAL or (len(rest) == 1 and rest[0] in TOTAL)


def is_total(words: list[str]) -> bool:
    """Whether the words of a criterion's name say that it totals the others: `Mean score`, not `Computes the mean`."""
    return not set(SUM).isdisjoint(words) or (not set(MEAN).isdisjoint(words) and set(words) <= _MEAN_NAMES)


def names_ranks(name: str) -> bool:
    """Whether a column is named like `Overall rank` or `Rank of A`."""
    found = _name_words(name)
    return not {"rank", "ranking"}.isdisjoint(found) and set(SCORE).isdisjoint(found)


def _name_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"\([^()]*\)", "", name[:200].casefold()))


@lru_cache(maxsize=4096)
def words_in(name: str) -> tuple[str, ...]:
    """`annotator2_isRude` is annotator, 2, is, rude."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return tuple(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))


def mentions(name: str, known: tuple[str, ...]) -> bool:
    return not set(words_in(name)).isdisjoint(known)


def names_a_criterion(name: str) -> bool:
    """Such as `Clarity`, or anything with its scale, such as `Pitch (1-5)`."""
    return mentions(name, CRITERIA) or re.search(r"\((?:\d+ ?- ?|/|out of )?\d+(?: points)?\)$", name) is not None


def is_only(name: str, known: tuple[str, ...]) -> bool:
    """Whether a name says nothing but these words, and that it is their id: `Panelist ID`, not `Panelist age`."""
    rest = {word for word in words_in(name) if not word.isdecimal()}
    rest -= {"id", "name", "no", "number", "code", "hash", "anon", "anonymous"}
    return bool(rest) and rest.issubset(known)


def names_an_id(name: str) -> bool:
    """Such as `FormID` or `row_idx`."""
    found = words_in(name)
    return bool(found) and found[-1] in _ID_ENDINGS


def names_a_time(name: str) -> bool:
    return is_bookkeeping(name) and not names_an_id(name)


def is_bookkeeping(name: str) -> bool:
    """Whether a column is named as an id, a timer or a button: `activeTime` and `Days late`, not `Time management`."""
    rest = set(words_in(name)).difference(_BESIDE_UPKEEP)
    return names_an_id(name) or (bool(rest) and rest.issubset(_UPKEEP)) or words_in(name)[-2:] == ("word", "count")


def is_aside(question: str) -> bool:
    """Whether a question is about the rater's footing rather than the item."""
    return any(word in header_key(question) for word in ASIDE)


def rank_named(name: str) -> int:
    """The rank that a column such as `1st choice` or `Rank 2` stands for, or 0."""
    key = header_key(name)
    if found := _RANK_NAME.fullmatch(key):
        return int(found[1] or found[2])
    word = "first" if key in ("best", "topchoice") else key.removesuffix("choice").removesuffix("place")
    return _ORDINALS.index(word) + 1 if word in _ORDINALS else 0


def with_ordinal_last(name: str) -> str:
    """`Second marker` and `2nd marker` are `marker 2`."""
    first, _, rest = name.partition(" ")
    is_ordinal = first.casefold() in _ORDINALS or re.fullmatch(r"\d(?:st|nd|rd|th)", first)
    return f"{rest} {rank_named(first)}" if is_ordinal and rest else name


def names_a_rater(name: str) -> bool:
    """Such as `Annotator 2`, `R1` or `judge_ana`, unlike `Reviewer` alone or `Reviewer 1 comments`."""
    found = words_in(name)
    if len(found) == 2 and found[0] in ("r", "j", "ann", "rev", "obs", "expert", "reader"):
        return found[1].isdecimal() or (len(found[1]) == 1 < len(found[0]))
    about = meaning(name)[0] in RATER or mentions(name, (*REMARK, *ASIDE))
    return len(found) > 1 and mentions(name, RATER) and not about and not is_bookkeeping(name)


def named_alike(names: Sequence[str]) -> bool:
    """Whether the names all start or end with one word, as `Dr Ito` and `Dr Roy` do."""
    found = [words_in(name) for name in names]
    return all(len(own) > 1 for own in found) and any(len({own[end] for own in found}) == 1 for end in (0, -1))


def is_summary(name: str) -> bool:
    """Whether a column beside those of raters is named as what came of them, like `Final decision`."""
    is_result = mentions(name, RESULT) and not names_a_rater(name)
    return is_result or sums_up(name) or meaning(name)[0] in (*VERDICT, "rank", "ranking")
