"""Recurrence against attention, after Elbaghdadi and Hussain."""
