"""Public functions that join several layers into one job."""
