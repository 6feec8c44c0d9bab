"""Tables in; terminal text, CSV files, workbooks and pages out."""
