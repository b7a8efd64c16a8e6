//! Splits a format into text and specifiers: `%[flags][width][.precision][vN][length]conversion`.

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub left: bool,
    pub plus: bool,
    pub space: bool,
    pub alternate: bool,
    pub zero: bool,
}

#[derive(Clone, Copy)]
pub enum Amount {
    Given(usize),
    /// `*`.
    FromArgument,
}

pub struct Specifier<'a> {
    pub spelling: &'a [u8],
    pub flags: Flags,
    pub width: Option<Amount>,
    pub precision: Option<Amount>,
    /// The N of `vN`.
    pub lanes: Option<usize>,
    pub length: &'static str,
    /// 0 if the format ends first.
    pub conversion: u8,
}

pub enum Piece<'a> {
    Text(&'a [u8]),
    Specifier(Specifier<'a>),
}

/// C's other lengths are read too, to be refused by name.
const LENGTHS: [&str; 9] = ["hh", "hl", "h", "ll", "l", "L", "j", "z", "t"];

pub fn pieces(format: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = until_zero(format);
    std::iter::from_fn(move || {
        let (piece, length) = match rest {
            [] => return None,
            [b'%', b'%', ..] => (Piece::Text(b"%"), 2),
            [b'%', ..] => {
                let specifier = Specifier::read(rest);
                let length = specifier.spelling.len();
                (Piece::Specifier(specifier), length)
            }
            _ => {
                let length = rest.iter().position(|&it| it == b'%').unwrap_or(rest.len());
                (Piece::Text(&rest[..length]), length)
            }
        };
        rest = &rest[length..];
        Some(piece)
    })
}

/// The format with `%s` for each of the debugger's `%?`, and the arguments that those take.
pub fn with_any_as_text(format: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let (mut changed, mut arguments, mut used) = (Vec::new(), Vec::new(), 0);
    for piece in pieces(format) {
        match piece {
            Piece::Text(b"%") => changed.extend(b"%%"),
            Piece::Text(text) => changed.extend(text),
            Piece::Specifier(Specifier { spelling, conversion, .. }) => {
                used += spelling.iter().filter(|&&it| it == b'*').count();
                changed.extend(spelling);
                if conversion == b'?' {
                    changed.splice(changed.len() - 1.., *b"s");
                    arguments.push(used);
                }
                used += 1;
            }
        }
    }
    (changed, arguments)
}

pub fn until_zero(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or_default()
}

impl<'a> Specifier<'a> {
    fn read(text: &'a [u8]) -> Self {
        let (mut rest, mut flags) = (&text[1..], Flags::default());
        loop {
            *match rest.first() {
                Some(b'-') => &mut flags.left,
                Some(b'+') => &mut flags.plus,
                Some(b' ') => &mut flags.space,
                Some(b'#') => &mut flags.alternate,
                Some(b'0') => &mut flags.zero,
                _ => break,
            } = true;
            rest = &rest[1..];
        }
        let width = amount(&mut rest);
        let precision = take(&mut rest, ".").then(|| amount(&mut rest).unwrap_or(Amount::Given(0)));
        let lanes = take(&mut rest, "v").then(|| number(&mut rest).unwrap_or(0));
        let length = LENGTHS.into_iter().find(|it| take(&mut rest, it)).unwrap_or_default();
        let conversion = rest.split_off_first().copied().unwrap_or(0);
        let spelling = &text[..text.len() - rest.len()];
        Self { spelling, flags, width, precision, lanes, length, conversion }
    }

    pub fn is_integer(&self) -> bool {
        b"diouxX".contains(&self.conversion)
    }

    pub fn is_float(&self) -> bool {
        b"fFeEgGaA".contains(&self.conversion)
    }

    /// Whether it converts an argument.
    pub fn is_known(&self) -> bool {
        self.is_integer() || self.is_float() || b"csp".contains(&self.conversion)
    }

    /// Of a lane, by the length alone.
    pub fn bytes(&self) -> Option<u8> {
        match self.length {
            "" => None,
            "hh" => Some(1),
            "h" => Some(2),
            "hl" => Some(4),
            _ => Some(8),
        }
    }
}

fn take(rest: &mut &[u8], start: &str) -> bool {
    rest.strip_prefix(start.as_bytes()).map(|after| *rest = after).is_some()
}

fn amount(rest: &mut &[u8]) -> Option<Amount> {
    if take(rest, "*") { Some(Amount::FromArgument) } else { number(rest).map(Amount::Given) }
}

fn number(rest: &mut &[u8]) -> Option<usize> {
    let digits;
    (digits, *rest) = rest.split_at(rest.iter().take_while(|it| it.is_ascii_digit()).count());
    let values = digits.iter().map(|digit| usize::from(digit - b'0'));
    values.reduce(|number, digit| number.saturating_mul(10).saturating_add(digit))
}
