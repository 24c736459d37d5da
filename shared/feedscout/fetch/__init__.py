"""The one place that knows HTTP."""
