"""From papers to the triples that `triples` vets, by the stages of KARMA (Lu and Wang 2025)."""
