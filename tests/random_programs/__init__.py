"""Random, valid, deterministic OpenMP C programs, and a comparison of hetmap with gcc on them."""
