"""Suggesting readings. There is a generator for each family of layouts, and none of them decides anything.

A generator's `suggest` takes a `draft.Draft`, which holds the roles that the user has given. It gives roles to the
other columns in each way that it finds plausible, and yields a `candidate.Candidate` for each, with its evidence.

| Generator | An example of its header | Its helpers |
|---|---|---|
| `long` | `rater, item, score` | `long_items`, `long_details`, `questions`, `people` |
| `wide` | `essay, ana, ben, cho` | `blocks`, `strays`, `wide_doubts` |
| `pairs` | `left, right, winner` | `sides` |
| `regions` | `rater, image, x, y, width, height` | `coordinates`, `region_doubts`, `long_details` |
| `ranks` | `voter, 1st, 2nd, 3rd` | |
| `counts` | `item, n_yes, n_no` | |
| `two_part_names` | `essay, ana_tone, ana_pace, ben_tone, ben_pace` | |

All of them use `ids`, which weighs one column as the rater or the item, and several use `keys`, which finds the item.

A column is called "named" if its name says which role it has, as `Reviewer` does and `col3` does not.
`Profile.is_unnamed` is another matter: it says that the table has no header at all.
"""
