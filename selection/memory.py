"""How much a search may hold at once. It follows from the table's shape, never from the machine."""

# The most values that one dense block of a table, or one table of a learner's terms, may hold.
CELLS = 25_000_000
# The most values in a block that is used only once. Such a block is copied several times over.
PASSING_CELLS = CELLS // 5
