"""What happens to my sentence? One sentence, read layer by layer with saved runs' probes."""
