"""`round` collects reviews: it deals the work, keeps the answers, and serves the pages of reviewers and staff."""
