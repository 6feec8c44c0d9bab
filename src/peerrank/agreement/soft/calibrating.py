"""Which coefficients the share correction uses: the user's own, the shipped ones, or none."""

from collections import Counter

from peerrank.agreement.soft.calibration import SAME, Calibration, fit_calibration, shipped_calibration
from peerrank.data.names import folded
from peerrank.io.table import TableInput, read_table
from peerrank.similarity.measure import Measure
from peerrank.similarity.nli import Entailment
from peerrank.wording import counted, quoted

FEWEST_OF_A_KIND = 30


def calibration_for(measure: Measure, examples: TableInput | None) -> tuple[Calibration | None, list[str]]:
    """The calibration, and any warnings."""
    if not isinstance(measure, Entailment):
        return None, []
    if examples is not None:
        return _fitted(measure, examples)
    shipped = shipped_calibration()
    if shipped.belongs_to(measure):
        return shipped, []
    return None, [
        f"soft_kappa_corrected is left out: its coefficients were fitted to {shipped.model} with no --template, and "
        "this run scores texts differently. Fit your own with --calibration, or use --audit."
    ]


def _fitted(measure: Entailment, examples: TableInput) -> tuple[Calibration, list[str]]:
    table = read_table(examples)
    names = ("first", "second", "kind")
    rows = list(zip(*(table.texts(table.require(name)) for name in names), strict=True))
    for place, row in enumerate(rows):
        if not all(row):
            raise table.error("this cell is blank.", place, names[row.index("")])
    kept = [(one, other, folded(kind)) for one, other, kind in rows if measure.prepare(one) != measure.prepare(other)]
    kinds = Counter(kind for *_, kind in kept)
    rarest = min([SAME, *sorted(kinds)], key=kinds.__getitem__)
    if len(kinds) < 2 or kinds[rarest] < FEWEST_OF_A_KIND:
        found = f"{quoted(rarest)} has {kinds[rarest]}" if kinds[rarest] < FEWEST_OF_A_KIND else "there is no other"
        raise table.error(
            f"a calibration needs the kind {quoted(SAME)} and at least one other, each with {FEWEST_OF_A_KIND} or more "
            f"pairs of different texts, and {found}."
        )
    skipped = len(rows) - len(kept)
    warnings = [f"{table.name}: left out {counted(skipped, 'pair')} of identical texts."] if skipped else []
    return fit_calibration(measure, kept, f"{counted(len(kept), 'pair')} in {table.name}"), warnings
