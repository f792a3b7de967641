"""How much a search may hold at once. It follows from the table's shape, never from the machine."""

# The most values that one dense block of a table, or one table of a learner's terms, may hold.
CELLS = 25_000_000
# The most values in a block that is used only once. Such a block is copied several times over.
PASSING_CELLS = CELLS // 5
# A table of more values than this is held in its own types, or sparse. A smaller one is an array of float64.
PLAIN_CELLS = 2**22
