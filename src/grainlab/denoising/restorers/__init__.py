"""Blind restoration: methods that find and repair impulses, told nothing of the noise."""
