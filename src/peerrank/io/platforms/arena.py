"""Arena-style battles: two models' answers to a question, and the side that a judge preferred."""

from collections.abc import Sequence

from peerrank.data.judgements import Judgements
from peerrank.data.names import folded
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.answers import Outcome, add_pair
from peerrank.io.platforms.common.identity import OneOffRaters
from peerrank.io.platforms.common.records import (
    Choices,
    Record,
    field_named,
    first_record,
    has_columns,
    records_of,
    refuse,
    rows_of,
)
from peerrank.io.source import Source
from peerrank.wording import counted, listed, quoted

MODELS, SIDES = ("model_a", "model_b"), ("left", "right")
RATERS, PROMPTS = ("judge", "worker", "rater", "annotator"), ("question_id", "prompt")
OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("model_a", "left"), "left"),
    **dict.fromkeys(("model_b", "right"), "right"),
    **dict.fromkeys(("tie", "tie (bothbad)", "tie (inconsistent)", "both_bad"), "tie"),
}


def detect(source: Source) -> bool:
    def has(*names: str) -> bool:
        return first_record(source).keys() >= set(names) or has_columns(source, names)

    # Left and right, or a task, mark a plain table of pairs, unless its battles are wanted as labels.
    if source.options.kind == "labels":
        return has(*MODELS, "winner") or has(*SIDES, "winner")
    return has(*MODELS, "winner") and (has("judge") or not has("task"))


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "an arena", "author")
    collector = Collector(options)
    battles = [_with_judge_named(battle) for source in sources for battle in _battles(source, collector)]
    fields = dict.fromkeys(name for battle in battles for name in battle.fields)
    chosen = Choices(battles, options)
    sides = [field_named([fields], side, "--sides") for side in options.sides or ()] or (
        MODELS if MODELS[0] in fields else SIDES
    )
    judge = next((name for name in RATERS if name in fields), "none")
    collector.reading |= chosen.described(rater=judge, sides=", ".join(sides))

    one_off = OneOffRaters()
    prompts = [chosen.item(battle) or battle.text(*PROMPTS) for battle in battles]
    raters = [
        one_off.name(chosen.rater(battle, *RATERS), prompt or "battles")
        for battle, prompt in zip(battles, prompts, strict=True)
    ]
    anonymous = one_off.conclude(collector, "If a field names the judge, use --rater.")
    visible = []
    for battle, prompt, rater in zip(battles, prompts, raters, strict=True):
        if not battle.text("winner"):
            collector.dropped["blank"] += 1
            continue
        left, right = (battle.need(side) for side in sides)
        turn = battle.text("turn")
        unit = prompt + (f", turn {turn}" if turn else "")
        outcome = _outcome(battle, left, right)
        add_pair(
            collector,
            "winner",
            rater,
            (left, right),
            outcome,
            unit=unit,
            task=chosen.task(battle),
            time=battle.time("tstamp"),
            anonymous=anonymous,
        )
        if battle.text("anony") and not battle.flag("anony") and left != right:
            visible.append(prompt or battle.place)
    if visible:
        collector.warn(
            "not_blind",
            f"The judge could see the models' names in {counted(len(visible), 'battle')} ({listed(visible)}). "
            "They were kept; remove those with anony false for a blind comparison.",
        )
    return collector.finish()


def _battles(source: Source, collector: Collector) -> list[Record]:
    if first_record(source):
        return records_of(source, "battle")
    return rows_of(source, ["winner"], [*MODELS, *SIDES, *RATERS, *PROMPTS, "turn", "anony", "tstamp"], collector)


def _with_judge_named(battle: Record) -> Record:
    """An automatic judge is a list of the model and its prompt."""
    if not isinstance(battle.get("judge"), list):
        return battle
    return battle.holding({**battle.fields, "judge": "/".join(battle.strings("judge"))})


def _outcome(battle: Record, left: str, right: str) -> Outcome:
    winner = battle.text("winner")
    if folded(winner) in OUTCOMES:
        return OUTCOMES[folded(winner)]
    if winner in (left, right):
        return "left" if winner == left else "right"
    raise battle.error(f"the winner is {quoted(winner)}; expected one of {listed(OUTCOMES, 10)}.")
