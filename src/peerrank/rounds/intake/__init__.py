"""Taking in a class's work, and finding out whose each file is.

`files` lists a folder or a zip within the `limits`. `canvas` and `moodle` read the names that those platforms give to
files, and `folders` reads names that people chose. All three look people up in the index of `names`, and return the
`Submission`s of `submissions`. `pages` turns a platform's text entry into plain text, and `read` runs the stages.
"""

from peerrank.rounds.intake.files import WorkFile
from peerrank.rounds.intake.own_names import find_own_names
from peerrank.rounds.intake.read import Intake, read_work

__all__ = ["Intake", "WorkFile", "find_own_names", "read_work"]
