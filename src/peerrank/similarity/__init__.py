"""Score from 0 to 1 how far two texts mean the same, or two regions cover the same place.

`measure` defines the interface, and `choose` makes a measure from the options. The measures go by spelling (`strings`),
by a neural model (`embedding`, `nli`), by a language model (`llm`), or by a user's function.
`overlap` is the measure for boxes and segments. `matching` pairs the members of two sets by any of these scores.
"""
