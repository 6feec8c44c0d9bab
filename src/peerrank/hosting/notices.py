"""The catalogue of the warnings that any private site can give."""

from peerrank.notices import warning


@warning("unencrypted")
def unencrypted() -> str:
    """Private pages are served to other machines over plain HTTP. Put an HTTPS proxy in front, and give `--url`."""
    return "Links and data cross the network unencrypted. To protect them, put an HTTPS proxy in front of the server."
