"""OpenReview: notes saved from API 1 or API 2, loose or as the replies to submissions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from peerrank.data.judgements import Judgements
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.answers import Form
from peerrank.io.platforms.common.identity import warn_anonymous
from peerrank.io.platforms.common.records import Record, first_record, plain, records_of, refuse
from peerrank.io.source import Source
from peerrank.io.table import read_table
from peerrank.wording import counted, listed, quoted

REVIEW = "Official_Review"
LEADING_NUMBER = re.compile(r"([+\-−]?\d{1,6}(?:\.\d+)?)\s*(?:$|[:=(/]|\s[^\W\d]|\s[-–])")
ALIAS = re.compile(r"/(?:Anon)?Reviewer[^/]*$")


def detect(source: Source) -> bool:
    note = first_record(source)
    if isinstance(note.get("notes"), list) and note["notes"] and isinstance(note["notes"][0], dict):
        note = note["notes"][0]
    return "forum" in note and any(key in note for key in ("invitation", "invitations", "details"))


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "OpenReview", "rater", "item", "task", "author")
    collector = Collector(options)
    collector.reading |= {"item": "forum", "rater": "signatures"}
    notes = _current_notes(sources, collector)
    replies = [note for note in notes if note.text("id") != note.text("forum")]
    review_type = _review_type(replies, sources[0], collector)
    reviews = [note for note in replies if review_type in _types(note)]
    collector.dropped["not a review"] += len(replies) - len(reviews)
    for paper in (note for note in notes if note.text("id") == note.text("forum")):
        content = paper.holding(_content(paper))
        collector.add_title(paper.text("forum"), plain(content.get("title")))
        if isinstance(content.get("authorids"), list):
            collector.add_authors(paper.text("forum"), content.strings("authorids"))

    raters, anonymous = _raters(reviews, collector)
    answers = defaultdict(list)
    for review, rater in zip(reviews, raters, strict=True):
        for name, value in _content(review).items():
            answers[name].append((review, rater, plain(value)))
    form = Form(collector)
    for name, given in answers.items():
        scores = _scores([text for _, _, text in given])
        form[name].kind = "scores" if scores else "text"
        for review, rater, text in given:
            if scores and text and text not in scores:
                form[name].dropped["not a number"] += 1
            else:
                form[name].add(
                    review.need("forum"), rater, scores.get(text, text), time=review.time("tmdate", "tcdate")
                )
    form.settle(prose_is_comment=True, anonymous=anonymous)
    return collector.finish()


def _notes(source: Source) -> Iterator[Record]:
    for record in records_of(source, "note"):
        for note in record.children("notes", "note") if "notes" in record else [record]:
            yield note
            for key in ("replies", "directReplies"):
                yield from note.child("details").children(key, "reply")


def _current_notes(sources: Sequence[Source], collector: Collector) -> list[Record]:
    """The latest copy of each note, less those deleted and the replies to a deleted submission."""
    latest: dict[str, Record] = {}
    for note in (note for source in sources for note in _notes(source)):
        known = latest.get(note.need("id"))
        collector.dropped["exported twice"] += known is not None
        if known is None or not note.time("tmdate") < known.time("tmdate"):
            latest[note.need("id")] = note
    deleted = {name for name, note in latest.items() if note.text("ddate")}
    current = [note for name, note in latest.items() if name not in deleted and note.text("forum") not in deleted]
    collector.dropped["deleted"] += len(latest) - len(current)
    return current


def _types(note: Record) -> list[str]:
    return [name.rpartition("/")[2] for name in [*note.strings("invitations"), note.text("invitation")] if name]


def _content(note: Record) -> dict[str, Any]:
    content = note.child("content").fields
    return {name: value.get("value") if isinstance(value, dict) else value for name, value in content.items()}


def _review_type(replies: Sequence[Record], source: Source, collector: Collector) -> str:
    """The usual type or, where the venue renamed it, the commonest that reviewers signed and put a score in."""
    if any(REVIEW in _types(note) for note in replies):
        return REVIEW
    scored = Counter(
        _types(note)[0]
        for note in replies
        if _types(note) and not re.search("meta|decision|comment|ethic", _types(note)[0], re.IGNORECASE)
        if "review" in _types(note)[0].lower() or any(map(ALIAS.search, note.strings("signatures")))
        if any(LEADING_NUMBER.match(plain(value)) for value in _content(note).values())
    )
    if not scored:
        found = listed(sorted({name for note in replies for name in _types(note)})) or "no replies"
        raise source.error(f"holds no reviews, only {found}. Fetch the submissions with details='replies'.")
    name = max(sorted(scored), key=scored.__getitem__)
    collector.warn(
        "reviews_guessed", f"There are no {REVIEW} notes, so those of type {quoted(name)} were read as the reviews."
    )
    return name


def _scores(texts: Sequence[str]) -> dict[str, str]:
    """The number that leads each answer, if nearly all come from a numbered scale; else nothing."""
    numbers = {text: match[1].replace("−", "-") for text in set(texts) if (match := LEADING_NUMBER.match(text))}
    numbered = sum(text in numbers for text in texts)
    # A scale has one wording for each number; prose that opens with a number has many.
    on_a_scale = len(numbers) <= 3 * len(set(numbers.values()))
    return numbers if on_a_scale and numbered > 0.5 * sum(map(bool, texts)) else {}


def _raters(reviews: Sequence[Record], collector: Collector) -> tuple[list[str], bool]:
    """Each review's rater, and whether they are all aliases that hold for one paper only."""
    signatures = []
    for review in reviews:
        if not review.strings("signatures"):
            raise review.error("the review has no signature.")
        signatures.append(review.strings("signatures")[0])
    people = _identities(Path(collector.options.identities), signatures) if collector.options.identities else {}
    aliases = [name for name in signatures if name not in people and "/" in name]
    if len(aliases) == len(signatures):
        warn_anonymous(collector, "A chair can map each signature to its person with --identities FILE.")
    elif aliases:
        collector.warn(
            "unknown_aliases",
            f"No person is known for {counted(len(aliases), 'signature')} (such as {quoted(aliases[0], 200)}), so each "
            "counts as a rater of its own. Add them to --identities.",
        )
    return [people.get(name, name) for name in signatures], len(aliases) == len(signatures)


def _identities(path: Path, signatures: Sequence[str]) -> dict[str, str]:
    """The person behind each signature: the column that holds the signatures, and the first other one."""
    table = read_table(path, header=False)
    columns = [table.texts(place) for place in range(len(table.columns)) if table.columns[place]]
    aliases = next((cells for cells in columns if set(cells).intersection(signatures)), None)
    if aliases is None or len(columns) < 2:
        raise table.error(
            f"this should have two columns: signatures, such as {quoted(signatures[0], 200)}, and people."
        )
    people: dict[str, str] = {}
    for row, (alias, person) in enumerate(
        zip(aliases, next(cells for cells in columns if cells is not aliases), strict=True)
    ):
        if alias and person and people.setdefault(alias, person) != person:
            raise table.error(f"{quoted(alias, 200)} is both {quoted(people[alias])} and {quoted(person)}.", row)
    return people
