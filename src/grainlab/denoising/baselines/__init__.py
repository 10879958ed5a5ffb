"""The detectors and filters that the literature compares new methods with."""
