"""A term's policy: from rubrics and reviews to a gradebook. A student is known by their row of the roster."""
