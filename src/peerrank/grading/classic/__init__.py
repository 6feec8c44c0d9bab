"""The methods of the 2014 toolkit, fitted to their optimum."""
