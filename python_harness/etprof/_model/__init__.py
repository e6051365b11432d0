"""What a .pte and an ETRecord say, read without ExecuTorch or PyTorch."""
