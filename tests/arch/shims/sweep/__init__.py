"""The sweep of CUDA's math and integer functions over edge and random operands."""
