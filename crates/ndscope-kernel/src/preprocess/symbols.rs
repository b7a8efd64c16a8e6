//! A number for each spelling.

use rustc_hash::FxHashMap;
use std::ops::Index;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

macro_rules! known {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Known { $($name),* }
        impl Symbol { $(pub const $name: Self = Self(Known::$name as u32);)* }
        const KNOWN: &[&str] = &[$($text),*];
    };
}

known! {
    OPEN "(" CLOSE ")" COMMA "," ELLIPSIS "..."
    HASH "#" PASTE "##" OPEN_BRACKET "[" CLOSE_BRACKET "]" OPEN_BRACE "{" CLOSE_BRACE "}"
    HASH_DIGRAPH "%:" PASTE_DIGRAPH "%:%:" OPEN_BRACKET_DIGRAPH "<:" CLOSE_BRACKET_DIGRAPH ":>"
    OPEN_BRACE_DIGRAPH "<%" CLOSE_BRACE_DIGRAPH "%>"
    DEFINED "defined" TRUE "true" FALSE "false" PRAGMA_OPERATOR "_Pragma"
    VA_ARGS "__VA_ARGS__" VA_OPT "__VA_OPT__"
    LINE "__LINE__" FILE "__FILE__" COUNTER "__COUNTER__"
}

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn without_digraph(self) -> Self {
        match self {
            Self::HASH_DIGRAPH => Self::HASH,
            Self::PASTE_DIGRAPH => Self::PASTE,
            Self::OPEN_BRACKET_DIGRAPH => Self::OPEN_BRACKET,
            Self::CLOSE_BRACKET_DIGRAPH => Self::CLOSE_BRACKET,
            Self::OPEN_BRACE_DIGRAPH => Self::OPEN_BRACE,
            Self::CLOSE_BRACE_DIGRAPH => Self::CLOSE_BRACE,
            other => other,
        }
    }
}

pub struct Symbols {
    numbers: FxHashMap<Arc<str>, Symbol>,
    texts: Vec<Arc<str>>,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols = Self { numbers: FxHashMap::default(), texts: Vec::new() };
        KNOWN.iter().for_each(|text| _ = symbols.intern(text));
        symbols
    }
}

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.find(text).unwrap_or_else(|| {
            let (symbol, text) = (Symbol(self.texts.len() as u32), Arc::<str>::from(text));
            self.numbers.insert(text.clone(), symbol);
            self.texts.push(text);
            symbol
        })
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.numbers.get(text).copied()
    }

    pub fn shared(&self, symbol: Symbol) -> Arc<str> {
        self.texts[symbol.index()].clone()
    }
}

impl Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.index()]
    }
}
