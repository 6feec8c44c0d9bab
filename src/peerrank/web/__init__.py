"""`peerrank serve`: the HTTP API, and the app for people who use no terminal."""
