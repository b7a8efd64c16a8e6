//! Tables and timelines for other tools.
