"""What the votes and answers mean, and who is asked next. Nothing here reads a file or words a message."""
