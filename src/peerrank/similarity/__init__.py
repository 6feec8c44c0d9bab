"""How far two texts mean the same, from 0 to 1: by their spelling, by a model, by a judge or by a user's function."""
