"""What the platform readers share."""
