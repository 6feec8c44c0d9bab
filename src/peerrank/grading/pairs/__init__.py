"""What only pairs have: the figures of comparative judgement, biases in the votes, and the next round."""
