"""From scans to the annotators' folders that the triangle starts from."""
