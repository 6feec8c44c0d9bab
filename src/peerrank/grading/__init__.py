"""From scores, rankings and pairs to item scores and rater reliabilities; and who should review what."""
