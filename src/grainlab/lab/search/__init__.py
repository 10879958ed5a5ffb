"""Genetic search over any settings of any task."""
