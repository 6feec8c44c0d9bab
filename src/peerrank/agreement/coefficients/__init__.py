"""The statistics that only `agree` reports. They build on `peerrank.coefficients`, which explains the terms.

`raters` measures each rater against the rest, and `labels` one label at a time. `sets` has the distances between sets,
`spans` the F1 of marked spans, `means` the mean that spans and regions both use, and `names` the titles for users.
"""
