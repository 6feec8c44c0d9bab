"""From several annotators' versions of the same thing to one, with people settling the doubtful cases."""
