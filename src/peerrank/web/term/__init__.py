"""A term on the server, which keeps nothing: every request brings the policy and its files.

`upload` makes a term of what was sent, and `api` grades it. The app also sends its form. `edits` applies that to the
term, through `policy_text` and `appeals`, and `form` answers with what the app shows.
"""
