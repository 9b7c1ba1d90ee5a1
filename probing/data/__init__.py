"""Files and named datasets, read into a Corpus."""
