"""Carrying out a reading. Nothing here chooses between readings or looks at what a column is called.

1. `reshape` runs the reading's steps. The table and its reading then travel together as a `mapped.MappedTable`.
2. `counts` rewrites a table of counts or results as a table of judgements.
3. `melt` gives each judgement a row of its own, and splits the rows by question.
4. `assemble` pools the rows of all tables in a `builder.QuestionBuilder` for each question. `orderings` builds
   rankings from it, `collections` builds sets, spans, regions and text, and `values` builds scores and labels.

A platform's reader comes in through `prepared`, with a long table for each question.
"""
