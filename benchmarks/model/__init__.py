"""The model that a run hands over: its calibration, its export, and what explaining it costs."""
