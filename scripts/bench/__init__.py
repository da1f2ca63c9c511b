"""Times ptxelem beside PyTorch. docs/benchmarks.md has the commands and the method."""
