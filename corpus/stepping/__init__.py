"""Generated kernels for corpus/stepped.py, and what a debugger must say of them."""
