//! What `ndscope counters` asks of the library in a CUDA program, and the answers. Both sides come
//! from one binary, so these files carry no version.
//!
//! The folder in [`VARIABLE`] holds a [`Request`]. Each process adds a file there, to which it
//! appends an [`Entry`] as soon as it has one, so that a crash loses nothing.

use crate::records::structures;
use crate::wire::{Decoder, Encoder, Field};

pub const VARIABLE: &str = "NDSCOPE_COUNTERS";
pub const REQUEST: &str = "request";
pub const EXTENSION: &str = "counted";

structures! {
    Request {
        /// `None` for every kernel.
        kernel: Option<String>,
        /// Of each kernel's launches, from 1.
        first: u64,
        last: u64,
        rank: Option<u32>,
        wishes: Wishes,
    }

    /// What to measure of a launch.
    Wishes {
        metrics: Vec<String>,
        /// If one of them is unknown, the device's names are wanted, for suggestions.
        wants_names: bool,
        lines: bool,
    }

    Measurement {
        device: String,
        grid: [u32; 3],
        block: [u32; 3],
        passes: u64,
        /// One for each of the wishes' metrics. Empty if the device's metrics could not be had.
        values: Vec<Value>,
        /// See [`Wishes::wants_names`].
        names: Vec<String>,
        samples: Option<Vec<Samples>>,
        /// Each is a cause and, after a newline, its remedy.
        troubles: Vec<String>,
        notes: Vec<String>,
    }

    Value {
        /// With the usual suffix, if the wish had none. `None` if the device has no such metric.
        name: Option<String>,
        unit: String,
        value: Option<f64>,
    }

    /// The warps that were seen at one line, waiting for one reason.
    Samples {
        /// Empty where the code has no line information.
        file: String,
        line: u32,
        reason: String,
        count: u64,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// The process has started CUDA.
    Attached {
        pid: u32,
    },
    /// It cannot measure, for this cause.
    Trouble(String),
    Note(String),
    /// The first launch of the kernel with this symbol, wanted or not.
    Seen(String),
    /// The first launch of a graph.
    Graph,
    /// A wanted launch, whose `Measured` follows unless the process ends first.
    Begun {
        symbol: String,
        launch: u64,
    },
    Measured(Measurement),
}

impl Field<'_> for Entry {
    fn encode(&self, encoder: &mut Encoder<'_>) {
        match self {
            Self::Attached { pid } => _ = (encoder.byte(0), pid.encode(encoder)),
            Self::Trouble(why) => _ = (encoder.byte(1), why.encode(encoder)),
            Self::Seen(symbol) => _ = (encoder.byte(2), symbol.encode(encoder)),
            Self::Note(note) => _ = (encoder.byte(6), note.encode(encoder)),
            Self::Graph => encoder.byte(3),
            Self::Begun { symbol, launch } => {
                _ = (encoder.byte(4), symbol.encode(encoder), launch.encode(encoder));
            }
            Self::Measured(it) => _ = (encoder.byte(5), it.encode(encoder)),
        }
    }

    fn decode(decoder: &mut Decoder<'_>) -> Option<Self> {
        Some(match decoder.byte()? {
            0 => Self::Attached { pid: Field::decode(decoder)? },
            1 => Self::Trouble(Field::decode(decoder)?),
            2 => Self::Seen(Field::decode(decoder)?),
            3 => Self::Graph,
            4 => Self::Begun { symbol: Field::decode(decoder)?, launch: Field::decode(decoder)? },
            5 => Self::Measured(Field::decode(decoder)?),
            6 => Self::Note(Field::decode(decoder)?),
            _ => return None,
        })
    }
}

/// The whole entries of a process's file.
pub fn entries(bytes: &[u8]) -> impl Iterator<Item = Entry> {
    let mut decoder = Decoder(bytes);
    std::iter::from_fn(move || Entry::decode(&mut decoder))
}

impl Request {
    /// Whether the kernel with this symbol is the wanted one. The library cannot demangle, so a
    /// C++ name is looked for word by word, and stands for all of its overloads and instances.
    pub fn wants(&self, symbol: &str) -> bool {
        let Some(wanted) = &self.kernel else { return true };
        let name = wanted.replace("(anonymous namespace)::", "");
        let name = name.split(['<', '(']).next().unwrap_or_default().trim();
        let words = Vec::from_iter(name.rsplit(' ').next().unwrap_or_default().split("::"));
        let path = path_of(symbol);
        let mut pairs = words.iter().rev().zip(path.iter().rev());
        // A pattern may mean a template's argument, as in CUTLASS's kernels.
        fits(wanted, symbol)
            || words.len() <= path.len() && pairs.all(|(pattern, word)| fits(pattern, word))
    }
}

/// The namespaces and the name of a function, from its symbol.
fn path_of(symbol: &str) -> Vec<&str> {
    let Some(rest) = symbol.strip_prefix("_Z") else { return vec![symbol] };
    let (is_nested, mut path) = (rest.starts_with('N'), Vec::new());
    let mut rest = rest.trim_start_matches(['N', 'L']);
    loop {
        let after = rest.trim_start_matches(|it: char| it.is_ascii_digit());
        let length = rest[..rest.len() - after.len()].parse();
        let Some((word, after)) = length.ok().and_then(|it| after.split_at_checked(it)) else {
            return path;
        };
        path.extend((!word.starts_with("_GLOBAL__N")).then_some(word));
        if !is_nested {
            return path;
        }
        rest = after.trim_start_matches('L');
    }
}

/// `*` stands for any text.
fn fits(pattern: &str, word: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else { return pattern == word };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let rest = word.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let find =
        |rest| middle.split('*').try_fold(rest, |rest: &str, it| Some(rest.split_once(it)?.1));
    rest.and_then(find).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn wants(kernel: &str, symbol: &str) -> bool {
        let wishes = Wishes { metrics: Vec::new(), wants_names: false, lines: false };
        Request { kernel: Some(kernel.into()), first: 1, last: 1, rank: None, wishes }.wants(symbol)
    }

    #[test]
    fn a_kernel_is_named_as_in_its_source_or_as_the_summary_prints_it() {
        let nested = "_ZN2at6native40_GLOBAL__N__5d1e4c7a_8_Shape_cu_49f7391c3catIfLi4EEEvPT_";
        for (kernel, symbol, is_wanted) in [
            ("saxpy", "saxpy", true),
            ("saxpy", "saxpy2", false),
            ("saxpy", "_Z5saxpyifPfS_", true),
            ("saxpy", "_ZL5saxpy6Params", true),
            ("Params", "_Z5saxpy6Params", false),
            ("_Z5saxpyif", "_Z5saxpyif", true),
            ("cat", nested, true),
            ("native::cat", nested, true),
            ("void at::native::(anonymous namespace)::cat<float, 4>(float*)", nested, true),
            ("native", nested, false),
            ("other::cat", nested, false),
            ("*gemm*", "sm90_xmma_gemm_f32", true),
            ("nvjet_*_NNT", "nvjet_sm90_tst_NNT", true),
            ("*gemm*", "_ZN7cutlass7Kernel2I21cutlass_80_simt_sgemmEEvT_", true),
            ("a*a", "a", false),
            ("saxpy", "_Z99saxpy", false),
        ] {
            assert_eq!(wants(kernel, symbol), is_wanted, "{kernel} and {symbol}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn any_symbol_is_its_own_kernel(symbol in "(_Z|N|L|[0-9]{1,22}|[aé*<]){1,12}") {
            prop_assert!(wants(&symbol, &symbol));
        }

        #[test]
        fn a_cut_file_keeps_its_whole_entries(symbol in ".{0,20}", launch: u64, cut in 0..60_usize) {
            let all = [Entry::Attached { pid: 7 }, Entry::Begun { symbol, launch }, Entry::Graph];
            let bytes = all.each_ref().map(crate::capture::encode);
            let whole = (0..=3).rfind(|&count| bytes[..count].concat().len() <= cut).unwrap();
            let file = bytes.concat();
            prop_assert_eq!(Vec::from_iter(entries(&file[..cut.min(file.len())])), &all[..whole]);
        }
    }
}
