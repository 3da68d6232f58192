"""Public data, simulated logs, planted attributes and the paper's benchmarks."""
