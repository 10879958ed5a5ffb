# Short white runs along the rows.
_target_: my_methods.streaks
_partial_: true
density: 0.2
length: 3
