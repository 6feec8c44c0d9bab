"""From scores, rankings and pairs to item scores and rater reliabilities."""
