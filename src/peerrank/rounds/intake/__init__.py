"""Takes in a class's work, and finds out whose each file is. Start at `read.py`, which runs the stages:

- `files.py` lists a folder or a zip, within the limits of `limits.py`.
- `canvas.py` and `moodle.py` read the names that those platforms give to files, and `folders.py` those that people
  chose. Each looks people up with `names.py`, and returns the records of `submissions.py`.
- `text_entries.py` turns what a student typed into a platform into plain text.

`own_names.py` is used later, to search the text of the work for its authors' names.
"""

from peerrank.rounds.intake.files import WorkFile
from peerrank.rounds.intake.own_names import find_own_names
from peerrank.rounds.intake.read import Intake, read_work

__all__ = ["Intake", "WorkFile", "find_own_names", "read_work"]
