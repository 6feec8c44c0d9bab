"""One module a format; each turns files into Judgements."""
