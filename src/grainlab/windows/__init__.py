"""Statistics of the square window around every pixel, shared by filters, features and segmenters.

Borders are mirrored about the image's edge (``c b a | a b c``), SciPy's ``mode="reflect"``. Given a
`mask`, a function acts as a filter: the other pixels keep their values.
"""
