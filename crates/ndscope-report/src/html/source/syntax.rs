//! Enough of OpenCL C, CUDA C++ and Python to colour them, and to find a function in the first.
//! Any text is accepted.

use rustc_hash::FxHashMap;
use std::ops::Range;

const KEYWORDS: &str = "kernel global local constant private generic read_only write_only \
    read_write attribute__ const restrict volatile static inline extern typedef struct union enum \
    if else for while do switch case default break continue return goto sizeof true false";
const TYPES: &str = "void bool char uchar short ushort int uint long ulong half float double \
    signed unsigned size_t ptrdiff_t sampler_t event_t image1d_t image2d_t image3d_t";

const CUDA_KEYWORDS: &str = "__global__ __device__ __host__ __shared__ __constant__ __restrict__ \
    __forceinline__ template typename class namespace using auto constexpr nullptr this";
const PYTHON_KEYWORDS: &str = "def class return if elif else for while in is and or not import \
    from as with pass break continue lambda assert True False None";

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    OpenCl,
    Cuda,
    Python,
}

impl Language {
    pub fn of(file: &str) -> Self {
        match file.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "py" => Self::Python,
            "cu" | "cuh" | "cpp" | "cc" | "hpp" | "inl" => Self::Cuda,
            _ => Self::OpenCl,
        }
    }

    fn kind_of_word(self, word: &str) -> Kind {
        let is_in = |words: &str| words.split(' ').any(|it| it == word);
        match self {
            Self::Python if is_in(PYTHON_KEYWORDS) => Kind::Keyword,
            Self::Python => Kind::Name,
            Self::Cuda if is_in(CUDA_KEYWORDS) => Kind::Keyword,
            Self::Cuda | Self::OpenCl => kind_of_word(word),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Comment,
    Text,
    Number,
    Directive,
    Keyword,
    Type,
    Name,
    Space,
    Punctuation,
}

impl Kind {
    /// Its class in `source.css`.
    pub fn class(self) -> Option<&'static str> {
        match self {
            Self::Comment => Some("c"),
            Self::Text | Self::Number => Some("v"),
            Self::Directive | Self::Keyword => Some("k"),
            Self::Type => Some("t"),
            Self::Name | Self::Space | Self::Punctuation => None,
        }
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = (Kind, Range<usize>)> {
    tokens_of(Language::OpenCl, text)
}

pub fn tokens_of(language: Language, text: &str) -> impl Iterator<Item = (Kind, Range<usize>)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (kind, length) = first_token(language, &text[start..])?;
        start += length;
        Some((kind, start - length..start))
    })
}

fn first_token(language: Language, text: &str) -> Option<(Kind, usize)> {
    let first = text.chars().next()?;
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let run = |holds: &dyn Fn(char) -> bool| {
        let after = first.len_utf8();
        text[after..].find(|it| !holds(it)).map_or(text.len(), |at| after + at)
    };
    let is_python = language == Language::Python;
    Some(match first {
        '#' if is_python => (Kind::Comment, run(&|it| it != '\n')),
        '/' if is_python => (Kind::Punctuation, 1),
        _ if is_python && (text.starts_with("\"\"\"") || text.starts_with("'''")) => {
            (Kind::Text, text[3..].find(&text[..3]).map_or(text.len(), |at| at + 6))
        }
        '/' if text.starts_with("//") => (Kind::Comment, run(&|it| it != '\n')),
        '/' if text.starts_with("/*") => {
            (Kind::Comment, text[2..].find("*/").map_or(text.len(), |at| at + 4))
        }
        '"' | '\'' => (Kind::Text, quoted_length(text, first)),
        '#' => (Kind::Directive, run(&is_word)),
        '0'..='9' => (Kind::Number, run(&|it| is_word(it) || it == '.')),
        _ if is_word(first) => {
            let length = run(&is_word);
            (language.kind_of_word(&text[..length]), length)
        }
        _ if first.is_whitespace() => (Kind::Space, run(&char::is_whitespace)),
        _ => (Kind::Punctuation, first.len_utf8()),
    })
}

/// A quote that is never closed ends with its line.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '\n' => return at,
            _ if character == quote => return at + 1,
            _ => {}
        }
    }
    text.len()
}

fn kind_of_word(word: &str) -> Kind {
    static KINDS: std::sync::LazyLock<FxHashMap<&str, Kind>> = std::sync::LazyLock::new(|| {
        let keywords = KEYWORDS.split(' ').map(|word| (word, Kind::Keyword));
        keywords.chain(TYPES.split(' ').map(|word| (word, Kind::Type))).collect()
    });
    let word = word.strip_prefix("__").unwrap_or(word);
    let scalar = ["16", "2", "3", "4", "8"].iter().find_map(|width| word.strip_suffix(width));
    match scalar {
        Some(scalar) if KINDS.get(scalar) == Some(&Kind::Type) => Kind::Type,
        _ => KINDS.get(word).copied().unwrap_or(Kind::Name),
    }
}

/// The offset at which each of `names` is first defined, or else first mentioned.
pub fn definitions<'a>(text: &'a str, names: &[&str]) -> FxHashMap<&'a str, usize> {
    let names: rustc_hash::FxHashSet<_> = names.iter().copied().collect();
    let (mut mentions, mut definitions) = (FxHashMap::default(), FxHashMap::default());
    // The last wanted name, while only parentheses and attributes have followed it.
    let (mut candidate, mut depth) = (None, 0_usize);
    for (kind, range) in tokens(text) {
        match &text[range.clone()] {
            _ if matches!(kind, Kind::Space | Kind::Comment) => {}
            name if names.contains(name) && (depth == 0 || candidate.is_none()) => {
                mentions.entry(name).or_insert(range.start);
                (candidate, depth) = (Some((name, range.start)), 0);
            }
            "(" => depth += 1,
            ")" if depth > 0 => depth -= 1,
            "{" if depth == 0 => {
                if let Some((name, at)) = candidate.take() {
                    definitions.entry(name).or_insert(at);
                }
            }
            "__attribute__" => {}
            _ if depth > 0 => {}
            _ => candidate = None,
        }
    }
    mentions.extend(definitions);
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_definition_is_told_from_comments_declarations_and_calls() {
        let text = "// blur(x) {\nkernel void blur(int);\nvoid f() { if (blur(1)) {} }\n\
                    kernel void blur(int blur /* ) */) __attribute__((x)) {}\nMAKE(sharpen)";
        let found = definitions(text, &["blur", "sharpen", "absent"]);
        assert_eq!(found["blur"], text.find("blur(int blur").unwrap());
        assert_eq!(found["sharpen"], text.find("sharpen").unwrap());
        assert_eq!(found.len(), 2);
    }

    #[test]
    fn a_files_name_tells_its_language() {
        let kinds = |file, text| {
            let kinds = tokens_of(Language::of(file), text).map(|it| it.0);
            Vec::from_iter(kinds.filter(|it| it.class().is_some()))
        };
        let python = "def f(): '''it's\nif''' // 2 # for";
        assert_eq!(kinds("a.py", python), [Kind::Keyword, Kind::Text, Kind::Number, Kind::Comment]);
        assert_eq!(kinds("a.cu", "__global__ void f"), [Kind::Keyword, Kind::Type]);
    }

    #[test]
    fn tokens_cover_any_text() {
        for text in ["/*/", "\"\\", "'é\n'", "#", "1.e+µ", "\u{a0}é/"] {
            assert_eq!(tokens(text).map(|(_, range)| &text[range]).collect::<String>(), text);
        }
        let kinds = tokens("__global float4 x2").map(|it| it.0).step_by(2).collect::<Vec<_>>();
        assert_eq!(kinds, [Kind::Keyword, Kind::Type, Kind::Name]);
    }
}
