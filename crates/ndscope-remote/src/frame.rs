//! Frames on a byte stream: a kind, a length, and that many bytes.

use crate::message::{Message, Stream};
use std::io::{self, Read};

/// The most of a file that one frame holds.
pub const BLOCK_BYTES: usize = 256 << 10;
/// Enough for the longest command line that Linux takes, in JSON.
const MOST_BYTES: usize = 32 << 20;
const LEVEL: i32 = 1;

const PING: u8 = 0x80;
const MESSAGE: u8 = 0x81;
const BLOCK: u8 = 0x82;
const PACKED_BLOCK: u8 = 0x83;
const STREAMS: [(u8, Stream); 4] = [
    (0x90, Stream::Stdin),
    (0x91, Stream::Stdout),
    (0x92, Stream::Stderr),
    (0x93, Stream::Terminal),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Frame {
    /// Only says that the sender is still there.
    Ping,
    Message(Message),
    /// Part of a file.
    Block(Vec<u8>),
    Data(Stream, Vec<u8>),
}

impl From<Message> for Frame {
    fn from(message: Message) -> Self {
        Self::Message(message)
    }
}

fn framed(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind][..], &(body.len() as u32).to_le_bytes(), body].concat()
}

fn invalid(why: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why.to_string())
}

impl Frame {
    pub fn encode(&self) -> Vec<u8> {
        match self {
            Self::Ping => framed(PING, &[]),
            Self::Message(it) => framed(MESSAGE, &serde_json::to_vec(it).expect("it has no maps")),
            Self::Block(bytes) => match zstd::bulk::compress(bytes, LEVEL) {
                Ok(packed) if packed.len() < bytes.len() => framed(PACKED_BLOCK, &packed),
                _ => framed(BLOCK, bytes),
            },
            Self::Data(stream, bytes) => framed(STREAMS[*stream as usize].0, bytes),
        }
    }

    /// Text is never taken for a frame, since no kind is ASCII.
    pub fn read(input: &mut impl Read) -> io::Result<Self> {
        let mut head = [0; 5];
        input.read_exact(&mut head)?;
        let [kind, length @ ..] = head;
        let length = u32::from_le_bytes(length) as usize;
        let stream = STREAMS.iter().find(|it| it.0 == kind).map(|it| it.1);
        let most = if kind == MESSAGE { MOST_BYTES } else { BLOCK_BYTES };
        if length > most || stream.is_none() && !(PING..=PACKED_BLOCK).contains(&kind) {
            return Err(invalid("it is not a frame; does a login script print in the background?"));
        }
        let mut body = vec![0; length];
        input.read_exact(&mut body)?;
        Ok(match (kind, stream) {
            (_, Some(stream)) => Self::Data(stream, body),
            (MESSAGE, _) => Self::Message(serde_json::from_slice(&body).map_err(invalid)?),
            (BLOCK, _) => Self::Block(body),
            (PACKED_BLOCK, _) => {
                Self::Block(zstd::bulk::decompress(&body, BLOCK_BYTES).map_err(invalid)?)
            }
            _ => Self::Ping,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::{Just, ProptestConfig, Strategy, any, prop_oneof, proptest};
    use proptest::test_runner::RngSeed;
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;

    fn any_frame() -> impl Strategy<Value = Frame> {
        let bytes = || prop_oneof![vec(any::<u8>(), 0..300), vec(0..2_u8, 0..3000)];
        prop_oneof![
            Just(Frame::Ping),
            bytes().prop_map(Frame::Block),
            (0..4_usize, bytes()).prop_map(|(at, bytes)| Frame::Data(STREAMS[at].1, bytes)),
            bytes().prop_map(|it| Message::Find(OsString::from_vec(it)).into()),
        ]
    }

    fn read_all(mut bytes: &[u8]) -> Vec<Frame> {
        std::iter::from_fn(|| Frame::read(&mut bytes).ok()).collect()
    }

    #[test]
    fn a_block_is_compressed_and_cannot_unpack_to_more_than_a_block() {
        assert!(Frame::Block(vec![7; BLOCK_BYTES]).encode().len() < 100);
        let bomb = Frame::Block(vec![7; BLOCK_BYTES + 1]).encode();
        assert_eq!(Frame::read(&mut &bomb[..]).unwrap_err().kind(), io::ErrorKind::InvalidData);
    }

    #[test]
    fn text_is_refused() {
        let error = Frame::read(&mut &b"Welcome\n"[..]).unwrap_err();
        assert!(error.to_string().contains("login script"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn a_cut_stream_gives_its_whole_frames_and_no_other(frames in vec(any_frame(), 1..6), cut in any::<usize>()) {
            let encoded = Vec::from_iter(frames.iter().map(Frame::encode));
            let stream = encoded.concat();
            assert_eq!(read_all(&stream), frames);
            let cut = cut % stream.len();
            let whole = (0..frames.len()).rfind(|&count| encoded[..count].concat().len() <= cut);
            assert_eq!(read_all(&stream[..cut]), frames[..whole.unwrap()]);
        }

        #[test]
        fn a_damaged_frame_gives_an_error_or_a_bounded_frame(frame in any_frame(), at in any::<usize>(), byte in any::<u8>()) {
            let mut bytes = frame.encode();
            let at = at % bytes.len();
            bytes[at] = byte;
            if let Ok(Frame::Block(body) | Frame::Data(_, body)) = Frame::read(&mut &bytes[..]) {
                assert!(body.len() <= BLOCK_BYTES);
            }
        }
    }
}
