//! How values become bytes, and how a record is framed.

/// Writes into a fixed buffer. Past its end it only counts, so one check covers a whole record.
pub struct Encoder<'a> {
    buffer: &'a mut [u8],
    position: usize,
}

impl<'a> Encoder<'a> {
    #[inline(always)]
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, position: 0 }
    }

    /// Bytes written so far, including those that did not fit.
    #[inline(always)]
    pub fn position(&self) -> usize {
        self.position
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        if let Some(slot) = self.buffer.get_mut(self.position) {
            *slot = byte;
        }
        self.position += 1;
    }

    /// Unsigned LEB128.
    #[inline(always)]
    pub fn number(&mut self, mut value: u64) {
        if value < 0x80 {
            return self.byte(value as u8);
        }
        while value >= 0x4000 {
            self.byte(value as u8 | 0x80);
            value >>= 7;
        }
        self.raw(&[value as u8 | 0x80, (value >> 7) as u8]);
    }

    /// Zigzag, so that small negative numbers stay short.
    #[inline(always)]
    pub fn signed(&mut self, value: i64) {
        self.number(((value << 1) ^ (value >> 63)) as u64);
    }

    /// Bytes with no length before them.
    #[inline(always)]
    pub fn raw(&mut self, bytes: &[u8]) {
        if let Some(slot) = self.buffer.get_mut(self.position..self.position + bytes.len()) {
            slot.copy_from_slice(bytes);
        }
        self.position += bytes.len();
    }
}

/// Reads what an [`Encoder`] wrote. Every method answers `None` on bytes that end too early.
#[derive(Clone, Copy)]
pub struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    #[inline(always)]
    pub fn byte(&mut self) -> Option<u8> {
        let (&first, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(first)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        let first = self.byte()?;
        if first < 0x80 {
            return Some(first.into());
        }
        let mut value = u64::from(first & 0x7f);
        for shift in (7..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    #[inline(always)]
    pub fn signed(&mut self) -> Option<i64> {
        self.number().map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }

    #[inline(always)]
    pub fn raw(&mut self, length: u64) -> Option<&'a [u8]> {
        let (bytes, rest) = self.0.split_at_checked(usize::try_from(length).ok()?)?;
        self.0 = rest;
        Some(bytes)
    }
}

/// A type that can be a field of a record.
pub trait Field<'a>: Sized {
    fn encode(&self, encoder: &mut Encoder<'_>);
    fn decode(decoder: &mut Decoder<'a>) -> Option<Self>;
}

macro_rules! number_fields {
    ($method:ident: $($type:ty),*) => {$(
        impl Field<'_> for $type {
            #[inline(always)]
            fn encode(&self, encoder: &mut Encoder<'_>) {
                encoder.$method((*self).into());
            }
            #[inline(always)]
            fn decode(decoder: &mut Decoder<'_>) -> Option<Self> {
                Self::try_from(decoder.$method()?).ok()
            }
        }
    )*};
}
number_fields!(number: u32, u64);
number_fields!(signed: i32, i64);

impl Field<'_> for bool {
    fn encode(&self, encoder: &mut Encoder<'_>) {
        encoder.number((*self).into());
    }
    fn decode(decoder: &mut Decoder<'_>) -> Option<Self> {
        decoder.number().map(|value| value != 0)
    }
}

impl<'a> Field<'a> for &'a [u8] {
    fn encode(&self, encoder: &mut Encoder<'_>) {
        encoder.number(self.len() as u64);
        encoder.raw(self);
    }
    fn decode(decoder: &mut Decoder<'a>) -> Option<Self> {
        let length = decoder.number()?;
        decoder.raw(length)
    }
}

impl Field<'_> for Box<[u8]> {
    fn encode(&self, encoder: &mut Encoder<'_>) {
        (&**self).encode(encoder);
    }
    fn decode(decoder: &mut Decoder<'_>) -> Option<Self> {
        <&[u8]>::decode(decoder).map(Self::from)
    }
}

impl Field<'_> for String {
    fn encode(&self, encoder: &mut Encoder<'_>) {
        self.as_bytes().encode(encoder);
    }
    fn decode(decoder: &mut Decoder<'_>) -> Option<Self> {
        <&[u8]>::decode(decoder).map(|bytes| Self::from_utf8_lossy(bytes).into_owned())
    }
}

impl Field<'_> for f64 {
    fn encode(&self, encoder: &mut Encoder<'_>) {
        encoder.number(self.to_bits());
    }
    fn decode(decoder: &mut Decoder<'_>) -> Option<Self> {
        decoder.number().map(Self::from_bits)
    }
}

impl<'a, T: Field<'a>> Field<'a> for Vec<T> {
    fn encode(&self, encoder: &mut Encoder<'_>) {
        encoder.number(self.len() as u64);
        self.iter().for_each(|item| item.encode(encoder));
    }
    fn decode(decoder: &mut Decoder<'a>) -> Option<Self> {
        // Grown item by item, so a false count cannot cause a large allocation.
        (0..decoder.number()?).map(|_| T::decode(decoder)).collect()
    }
}

impl<'a, T: Field<'a>> Field<'a> for [T; 3] {
    #[inline(always)]
    fn encode(&self, encoder: &mut Encoder<'_>) {
        self.iter().for_each(|item| item.encode(encoder));
    }
    #[inline(always)]
    fn decode(decoder: &mut Decoder<'a>) -> Option<Self> {
        Some([T::decode(decoder)?, T::decode(decoder)?, T::decode(decoder)?])
    }
}

impl<'a, T: Field<'a>> Field<'a> for Option<T> {
    fn encode(&self, encoder: &mut Encoder<'_>) {
        self.is_some().encode(encoder);
        self.iter().for_each(|item| item.encode(encoder));
    }
    fn decode(decoder: &mut Decoder<'a>) -> Option<Self> {
        Some(if bool::decode(decoder)? { Some(T::decode(decoder)?) } else { None })
    }
}

/// A first byte that says that a four-byte length follows it.
pub(crate) const LONG_FRAME: u8 = 0xff;
pub(crate) const LONG_FRAME_EXTRA: usize = 4;

/// One record, not yet decoded.
pub struct Frame<'a> {
    /// Bytes that the record takes in its chunk.
    pub length: usize,
    pub kind: u8,
    /// Clock ticks since the previous record of the chunk.
    pub elapsed: u64,
    pub fields: Decoder<'a>,
}

impl<'a> Frame<'a> {
    /// The record at the start of `bytes`, or `None` if it is unpublished or not whole.
    #[inline(always)]
    pub fn at_start_of(bytes: &'a [u8]) -> Option<Self> {
        let (start, length) = match *bytes.first()? {
            LONG_FRAME => {
                (1 + LONG_FRAME_EXTRA, u32::from_le_bytes(*bytes[1..].first_chunk()?) as usize)
            }
            short => (1, usize::from(short)),
        };
        let mut fields = Decoder(bytes.get(start..length)?);
        Some(Self { length, kind: fields.byte()?, elapsed: fields.number()?, fields })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn fields_round_trip_and_no_prefix_decodes(
            unsigned: u64, signed: i64, list: Vec<Option<i32>>, text: Vec<u8>,
        ) {
            let mut buffer = [0; 2048];
            let mut encoder = Encoder::new(&mut buffer);
            unsigned.encode(&mut encoder);
            signed.encode(&mut encoder);
            list.encode(&mut encoder);
            text.as_slice().encode(&mut encoder);
            let length = encoder.position();

            type Fields<'a> = (u64, i64, Vec<Option<i32>>, &'a [u8]);
            fn decode(bytes: &[u8]) -> Option<Fields<'_>> {
                let from = &mut Decoder(bytes);
                Some((Field::decode(from)?, from.signed()?, Field::decode(from)?, Field::decode(from)?))
            }
            prop_assert_eq!(decode(&buffer[..length]), Some((unsigned, signed, list, &text[..])));
            prop_assert!((0..length).all(|cut| decode(&buffer[..cut]).is_none()));
        }
    }

    #[test]
    fn an_overflowing_encoder_reports_the_size_that_it_needs() {
        let mut buffer = [0; 2];
        let mut encoder = Encoder::new(&mut buffer);
        encoder.number(u64::MAX);
        encoder.raw(b"abc");
        assert_eq!(encoder.position(), 13);
    }
}
