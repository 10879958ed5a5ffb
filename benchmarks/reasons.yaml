none: x
