"""Scoring, explanation and the model folder."""
