"""`peerrank agree`: agreement coefficients, consensus labels and rater reliability.

Start at `api.agree`, which lists the stages. `selection` reads the input and chooses the questions. `kinds/` analyses
each question by its kind, with the formulas of `peerrank.coefficients` and the further statistics of `coefficients/`
and, for free text, of `soft/`. `comparisons` adds what the options ask for, such as `groups` and `models/`. What is
learnt about one question is a `question.QuestionResult`. `checks` finds what to warn of in those results, `notices`
words every warning, `report/` words the rest, and `result` joins it all into the public result.

Scores are of two sorts here. Grades have few distinct values, so they also serve as categories, while measurements have
too many for that. A stray is a score so far from its item's others that it may be a typing slip. A question's lead is
the coefficient that its report opens with.
"""
