"""The monitor page and the report: their shared scripts and styles, and the monitor's server."""
