"""Arrays in, arrays out: grouped sums, intervals and the Numba decorator."""
