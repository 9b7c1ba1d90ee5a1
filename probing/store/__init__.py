"""What is kept on disk: the activation cache, saved runs and saved datasets."""
