"""The benchmarks, tables and figures of the EASP paper (Venkateswaran et al., KDD 2021)."""
