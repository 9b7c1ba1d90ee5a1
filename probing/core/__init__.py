"""What every other package builds on: errors, files, limits, the request and the scores."""
