"""The methods of the 2014 toolkit, fitted to their optimum. docs/methods/classic.md sets them out.

- `cardinal` has the two methods for scores.
- `ordinal` fits the smooth methods for rankings. Their likelihoods are in `bradley_terry`, `thurstone`, `plackett_luce`
  and `score_mallows`.
- `mallows` has the one method that searches among orders, with the help of `orderings` and `kemeny`.

Each takes codes, not ids, and `fit` defines its settings and its result. `lists` and `comparisons` prepare the rankings
and the pairs, `solver` finds a posterior mode, and `posterior` holds the priors and the standard errors.
"""
