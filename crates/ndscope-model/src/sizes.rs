//! Arithmetic on a launch's three extents, which stays in range whatever a trace claims.

pub fn product(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}

/// The groups along each axis; CUDA's grid.
pub fn groups(global: [u64; 3], local: [u64; 3]) -> [u64; 3] {
    std::array::from_fn(|axis| global[axis].div_ceil(local[axis].max(1)))
}
