//! XXH64 with seed 0, for the contents of buffers. `xxhsum` gives the same digits.

const PRIMES: [u64; 5] = [
    0x9e37_79b1_85eb_ca87,
    0xc2b2_ae3d_27d4_eb4f,
    0x1656_67b1_9e37_79f9,
    0x85eb_ca77_c2b2_ae63,
    0x27d4_eb2f_1656_67c5,
];
const STRIPE: usize = 32;

#[derive(Clone)]
pub struct Xxh64 {
    lanes: [u64; 4],
    /// The start of a stripe that is not whole yet.
    rest: [u8; STRIPE],
    length: u64,
}

impl Default for Xxh64 {
    fn default() -> Self {
        let [first, second, ..] = PRIMES;
        let lanes = [first.wrapping_add(second), second, 0, first.wrapping_neg()];
        Self { lanes, rest: [0; STRIPE], length: 0 }
    }
}

#[inline(always)]
fn mix(lane: u64, word: u64) -> u64 {
    lane.wrapping_add(word.wrapping_mul(PRIMES[1])).rotate_left(31).wrapping_mul(PRIMES[0])
}

fn absorb(mut lanes: [u64; 4], stripes: &[[u8; STRIPE]]) -> [u64; 4] {
    for stripe in stripes {
        for (lane, word) in lanes.iter_mut().zip(stripe.as_chunks().0) {
            *lane = mix(*lane, u64::from_le_bytes(*word));
        }
    }
    lanes
}

impl Xxh64 {
    pub fn of(bytes: &[u8]) -> u64 {
        let mut hash = Self::default();
        hash.update(bytes);
        hash.finish()
    }

    pub fn update(&mut self, mut bytes: &[u8]) {
        let held = self.length as usize % STRIPE;
        self.length += bytes.len() as u64;
        if held != 0 {
            let head;
            (head, bytes) = bytes.split_at(bytes.len().min(STRIPE - held));
            self.rest[held..held + head.len()].copy_from_slice(head);
            if held + head.len() < STRIPE {
                return;
            }
            self.lanes = absorb(self.lanes, &[self.rest]);
        }
        let (stripes, rest) = bytes.as_chunks();
        self.lanes = absorb(self.lanes, stripes);
        self.rest[..rest.len()].copy_from_slice(rest);
    }

    pub fn finish(&self) -> u64 {
        let step = |hash: u64, turn, factor: usize, term: u64| {
            hash.rotate_left(turn).wrapping_mul(PRIMES[factor]).wrapping_add(term)
        };
        let mut hash = PRIMES[4];
        if self.length >= STRIPE as u64 {
            let turned = self.lanes.iter().zip([1, 7, 12, 18]);
            hash =
                turned.fold(0, |sum: u64, (lane, turn)| sum.wrapping_add(lane.rotate_left(turn)));
            hash =
                self.lanes.iter().fold(hash, |it, &lane| step(it ^ mix(0, lane), 0, 0, PRIMES[3]));
        }
        hash = hash.wrapping_add(self.length);
        let (words, rest) = self.rest[..self.length as usize % STRIPE].as_chunks();
        let (halves, bytes) = rest.as_chunks();
        for word in words {
            hash = step(hash ^ mix(0, u64::from_le_bytes(*word)), 27, 0, PRIMES[3]);
        }
        for half in halves {
            let half = u64::from(u32::from_le_bytes(*half));
            hash = step(hash ^ half.wrapping_mul(PRIMES[0]), 23, 1, PRIMES[2]);
        }
        for &byte in bytes {
            hash = step(hash ^ u64::from(byte).wrapping_mul(PRIMES[4]), 11, 0, 0);
        }
        hash = (hash ^ hash >> 33).wrapping_mul(PRIMES[1]);
        hash = (hash ^ hash >> 29).wrapping_mul(PRIMES[2]);
        hash ^ hash >> 32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digits_are_those_of_xxhsum_however_the_bytes_are_cut() {
        let bytes: Vec<u8> = (0..111).collect();
        assert_eq!(Xxh64::of(b""), 0xef46_db37_51d8_e999);
        for piece in 1..=bytes.len() {
            let mut hash = Xxh64::default();
            bytes.chunks(piece).for_each(|piece| hash.update(piece));
            assert_eq!(hash.finish(), 0x666c_c5e3_8345_de58);
        }
    }
}
