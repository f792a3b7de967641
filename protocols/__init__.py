"""FIPA ACL messages, the conversations and every decision that an agent takes. Nothing here does I/O."""
