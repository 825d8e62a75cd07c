"""The mill papers' tables on the simulated mill, and the field's usual benchmarks."""
