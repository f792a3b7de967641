"""The protocol's limits and deadlines. docs/protocol.md states each."""

from ...selection.run.packing import MOST_BYTES

# Seconds.
LEASE = 10.0  # An agent that has sent nothing for so long is taken for gone.
PATIENCE = 2.0  # What has had no answer for so long is asked again.
UPLOAD_SILENCE = 60.0  # A run whose submitter sends no more of its table for so long is dropped.

MOST_MESSAGE = 64 * 2**20  # Characters of content.
MOST_TABLE = MOST_BYTES  # Bytes of one packed table, and of all those in the queue together.
MOST_ROWS_CELLS = 5_000_000  # In the rows that a filter agent may ask for as JSON.
CHUNK = 192 * 1024  # Bytes of a table in one message.
MOST_PER_SECOND = 1000  # Messages from one address to the directory.
MOST_AGENTS = 1000  # Also the most subscriptions.
MOST_QUEUED = 32
