"""Generalizability theory (Brennan 2001): where the scores' variance comes from, and how many raters are needed.

`run` is the stage of `agree`. `design` tells which design the scores come from, `components` estimates the variance of
each of its effects, and `decision` turns those into the reliability of other designs. `study` holds what was learnt.

A *factor* is the items, the raters or a facet, and its *levels* are the single items, raters or stations. An *effect*
is a factor or an interaction of several, and its *cells* are the combinations of their levels that have a score.
"""
