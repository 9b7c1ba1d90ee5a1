"""Full-size measurements. Each module's docstring gives its command."""
