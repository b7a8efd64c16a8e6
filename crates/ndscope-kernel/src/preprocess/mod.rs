//! The C preprocessor, whose tokens remember where they came from.
