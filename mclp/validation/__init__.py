"""Judging data before a model is fitted, and a model once it is in service."""
