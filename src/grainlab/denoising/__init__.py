"""Impulse-noise removal: features, classifiers, detectors, filters and their pipeline."""
