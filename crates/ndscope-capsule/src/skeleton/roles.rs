//! What an integer parameter is probably for.

use super::body::Body;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A length, a width, or the distance between rows.
    Extent,
    /// An offset or a switch.
    Zero,
    /// A count of rounds, an increment, or anything else.
    One,
}

const ZERO: &str =
    "offset off ofs start begin first base skip pad padding flag flags mode is do use";
const ONE: &str = "inc iterations iteration iters iter repeats repeat rounds steps passes radius \
                   ksize taps filter mask channels cn batch batches seed shift";
const BETWEEN_ROWS: &str = "stride step pitch ld lda ldb ldc";
const EXTENT: &str = "n m k w h width height depth rows cols columns size len length count num \
                      dim nx ny nz total end elements";

impl Role {
    pub fn of(name: &str, body: &Body, dimensions: usize) -> Self {
        let words = words(name);
        let has = |list: &str| list.split(' ').any(|known| words.iter().any(|word| word == known));
        match () {
            () if has(ZERO) => Self::Zero,
            () if has(ONE) => Self::One,
            () if has(BETWEEN_ROWS) && dimensions == 1 => Self::One,
            () if has(BETWEEN_ROWS) || has(EXTENT) => Self::Extent,
            () if body.meets(name, &["<", "<=", ">", ">="]) => Self::Extent,
            () => Self::One,
        }
    }
}

/// `kSizeM2` and `k_size_m2` as `k`, `size` and `m`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for character in name.chars() {
        spaced.extend((was_lower && character.is_uppercase()).then_some(' '));
        spaced.push(if character.is_alphabetic() { character.to_ascii_lowercase() } else { ' ' });
        was_lower = character.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
