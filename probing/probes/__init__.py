"""Classifiers, structural probes, control tasks and baselines: arrays in, a fitted probe out.

Fitting takes a whole layer and the numbers of the rows to use, and reads it a batch at a time,
so the layer can stay a float16 memory map.
"""
