"""The cluster drill."""
