"""From the annotators' versions to ballots: read, lined up, and grouped into candidates."""
