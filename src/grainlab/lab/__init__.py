"""Configs, sweeps, searches, the trial store and its MLflow mirror."""
