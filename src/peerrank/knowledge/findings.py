"""The tables and figures that `triples` finds. The report describes them, and `TriplesResult` saves them."""

from dataclasses import dataclass

import pandas as pd

from peerrank.report.result import OptionalTable, Result


@dataclass(eq=False, repr=False, kw_only=True)
class TriplesFindings(Result):
    """The fields of a `TriplesResult`. They stand apart so that the report need not import the result."""

    triples: pd.DataFrame
    """Each merged triple of the batch, with its `score`, `support`, `status` and `reason`."""
    raters: pd.DataFrame
    """Each extractor, with its estimated accuracy as `reliability`, its `weight` and any `flag`."""
    conflicts: pd.DataFrame
    """Each pair of opposed triples, with the `outcome` and what it was `decided_by`."""
    conflict_rate: float
    """The share of the batch's merged triples that an opposed triple contradicts."""
    correlations: pd.DataFrame
    """How confidence, clarity and relevance correlate with each other."""
    names: pd.DataFrame
    """Each spelling of an entity or relation that is now written differently."""
    audit: OptionalTable = None
    """The sample for the experts, with `audit`."""
    precision: OptionalTable = None
    """The share of triples that the experts passed, by domain and criterion, with `audited`."""
    agreement: OptionalTable = None
    """The experts' Cohen's kappa by criterion, with `audited`."""
    reference: OptionalTable = None
    """Precision, recall and F1 of the accepted triples, of all, and of each extractor's, with `reference`."""
    missed: OptionalTable = None
    """The reference's triples that were not accepted, and what became of each."""
    verification: OptionalTable = None
    """The share of the accepted triples that the `verifier` upholds."""
    usage: dict[str, int] | None = None
    """The requests and tokens, if a server was called."""
