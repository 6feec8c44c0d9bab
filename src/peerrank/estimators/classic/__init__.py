"""The methods of the 2014 toolkit, fitted to their optimum. docs/methods/classic.md sets them out.

- `cardinal` has the two methods for scores.
- `ordinal` fits the smooth methods for rankings. Their likelihoods are in `bradley_terry`, `thurstone`, `plackett_luce`
  and `score_mallows`.
- `mallows` has the one method that searches among orders, with the help of `orderings` and `kemeny`.

They share `lists`, which prepares the rankings, `solver`, which finds a posterior mode, and `posterior`, which holds
the priors and the standard errors.
"""
