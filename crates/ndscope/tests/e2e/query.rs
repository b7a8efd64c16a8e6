//! `query`.
