"""Treebanks, tables and running text, as people save them."""
