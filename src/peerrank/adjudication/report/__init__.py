"""What `peerrank triangle` prints and exports."""
