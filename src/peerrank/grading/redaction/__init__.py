"""Taking people's names out of the text that a student is shown.

`words` splits text and names into comparable words, `people` lists who goes by which names, `vocabulary` tells which
of those names are also ordinary words, `signatures` finds a name that nobody listed by where it stands, and `redactor`
decides what is removed.
"""

from peerrank.grading.redaction.people import Directory
from peerrank.grading.redaction.redactor import Comment, Redactor

__all__ = ["Comment", "Directory", "Redactor"]
