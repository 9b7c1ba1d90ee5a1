"""Sentences with multi-word verbs, found in running text and in tagged corpora."""

from probing.data.mining.miner import Count, Mined, mine

__all__ = ["Count", "Mined", "mine"]
