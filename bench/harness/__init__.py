"""What the benchmark scripts share: programs, the tools that build them, timing and reports."""
