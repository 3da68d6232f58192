"""Labelled texts and word vectors."""
