"""What agents do. A behaviour only connects things: decisions are in `protocols`, computing in `selection`."""
