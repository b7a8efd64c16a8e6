//! The Debug Adapter Protocol, for editors.
