"""Extracted triples, an existing graph, and the tables of aliases and opposed relations."""
