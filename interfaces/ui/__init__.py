"""The start page of a standing platform: from an uploaded file to a run, and from a run to downloads."""
