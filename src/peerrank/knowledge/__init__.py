"""Vetting (head, relation, tail) facts from several extractors: normalise, merge, weigh, settle conflicts, audit."""
