"""Figures for questions and answers."""
