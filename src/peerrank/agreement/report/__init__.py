"""The page and the terminal summary of `peerrank agree`."""
