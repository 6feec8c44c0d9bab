"""`peerrank.agree`: agreement, consensus and rater reliability for each question of an export."""
