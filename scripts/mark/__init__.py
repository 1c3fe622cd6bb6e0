"""Marking a class's submissions, of the workshop or of the exercises, into a CSV."""
