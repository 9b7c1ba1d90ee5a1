"""The two published studies that are reproduced: their figures, and our views of them."""
