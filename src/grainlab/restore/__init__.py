"""Restoring a user's own arrays and files, with any method."""
