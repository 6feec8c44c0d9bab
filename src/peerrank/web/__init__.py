"""`peerrank serve`: the HTTP API, and the app for people who use no terminal.

`server` listens, and `app` holds the routes. A route stores the request as a job, and hands it to one of the `workers`.
In that process, `job_input` checks the data and options, and `jobs` calls the task and makes the reply. `tasks` says
what is served, `replies/` declares what comes back, and `openapi` describes both. The page in `assets/` builds its
forms from that description.
"""
