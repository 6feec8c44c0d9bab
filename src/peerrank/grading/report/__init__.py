"""What `grade` shows: the terminal summary, the report, and the pages for students."""
