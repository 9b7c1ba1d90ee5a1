"""Multi-word verbs in BERT, after Kissane, Schilling and Krauss."""
