"""Who reviews what. A design is an items x reviews array of raters, called the panels."""
