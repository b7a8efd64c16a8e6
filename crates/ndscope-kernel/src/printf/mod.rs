//! OpenCL C's `printf`, on the host.
