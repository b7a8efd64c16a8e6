//! Arithmetic on a launch's three extents, which stays in range whatever a trace claims.

pub fn product(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}

/// With 1 for the axes that are not given.
pub fn three(sizes: &[u64]) -> [u64; 3] {
    std::array::from_fn(|axis| *sizes.get(axis).unwrap_or(&1))
}

/// The groups along each axis; CUDA's grid.
pub fn groups(global: [u64; 3], local: [u64; 3]) -> [u64; 3] {
    std::array::from_fn(|axis| global[axis].div_ceil(local[axis].max(1)))
}
