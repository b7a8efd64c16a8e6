//! The views of a result that is made up.
