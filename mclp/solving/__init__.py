"""Joins a formulation to a backend: the fast method and its certificate.

See docs/2-research/method.md.
"""
