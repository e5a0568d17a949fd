"""Compiled kernels. They borrow NumPy arrays, do no I/O and release the GIL."""
