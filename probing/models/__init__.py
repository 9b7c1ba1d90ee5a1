"""Language models behind one protocol: sentences in, a vector for each word and layer out."""
