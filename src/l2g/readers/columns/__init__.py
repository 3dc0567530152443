"""Recognising columns that no layout names: by the words of their titles, and by their values."""
