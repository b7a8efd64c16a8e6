//! Parses and instruments kernels, and decodes what their probes record.
