"""What the Python tests and benchmarks share: servers, vectors and ways to run things."""
