"""The model of a subset: how learners are blended, and that blend as plain data."""
