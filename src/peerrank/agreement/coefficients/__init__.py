"""Coefficients of agreement, from coded ratings and a distance between answers."""
