//! Whether a format fits its arguments.

use super::specifier::{Amount, Piece, Specifier, pieces};
use super::{ArgumentType, Class, Misfit};
use ndscope_model::text::{counted, printable};

/// The first fault. Signedness alone is none, nor is what the default promotions mend.
pub fn misfit(format: &[u8], types: &[ArgumentType]) -> Option<Misfit> {
    let mut used = 0;
    for piece in pieces(format) {
        let Piece::Specifier(specifier) = piece else { continue };
        let spelt = printable(&String::from_utf8_lossy(specifier.spelling));
        if let Some(reason) = flaw(&specifier) {
            return Some(Misfit { argument: None, message: format!("`{spelt}` {reason}") });
        }
        let amounts = [specifier.width, specifier.precision];
        let stars = amounts.iter().filter(|it| matches!(it, Some(Amount::FromArgument))).count();
        for is_star in std::iter::repeat_n(true, stars).chain([false]) {
            let Some(given) = types.get(used) else {
                let message = format!(
                    "`{spelt}` has no argument: the format is followed by {}",
                    counted(types.len() as u64, "argument")
                );
                return Some(Misfit { argument: None, message });
            };
            let name = &given.name;
            let message = match is_star {
                true if is_integer(given) && given.lanes == 1 && given.bytes <= 4 => None,
                true => Some(format!("the `*` of `{spelt}` takes `int`, but is given `{name}`")),
                false if fits(&specifier, given) => None,
                false => Some(format!(
                    "`{spelt}` takes {}, but is given `{name}`{}",
                    wanted(&specifier),
                    fitting(&specifier, given).map_or(String::new(), |it| format!("; use `{it}`"))
                )),
            };
            if let Some(message) = message {
                return Some(Misfit { argument: Some(used), message });
            }
            used += 1;
        }
    }
    (used < types.len()).then(|| Misfit {
        argument: Some(used),
        message: format!(
            "the format takes {}, but is given {}",
            counted(used as u64, "argument"),
            types.len()
        ),
    })
}

/// What is wrong with it whatever its argument.
fn flaw(specifier: &Specifier) -> Option<String> {
    let (length, is_vector) = (specifier.length, specifier.lanes.is_some());
    let conversion = char::from(specifier.conversion);
    let is_number = specifier.is_integer() || specifier.is_float();
    Some(match (conversion, length) {
        ('\0', _) => "is cut off by the end of the format".into(),
        _ if !specifier.is_known() => "is not a conversion that OpenCL has".into(),
        (_, "ll" | "L" | "j" | "z" | "t") => {
            format!("has the length `{length}`, which OpenCL does not have; `l` is for 64 bits")
        }
        _ if !matches!(specifier.lanes, None | Some(2 | 3 | 4 | 8 | 16)) => {
            "needs 2, 3, 4, 8 or 16 lanes after its `v`".into()
        }
        _ if is_vector && !is_number => format!("has a vector size, but `{conversion}` takes none"),
        (_, "hl") if !is_vector => "has the length `hl`, which is only for vectors".into(),
        (_, "h" | "hh") if specifier.is_float() && (length == "hh" || !is_vector) => {
            format!("has the length `{length}`, which does not go with `{conversion}`")
        }
        _ if !is_number && !length.is_empty() => {
            format!("has a length, but `{conversion}` takes none")
        }
        _ => return None,
    })
}

fn is_integer(given: &ArgumentType) -> bool {
    matches!(given.class, Class::Signed | Class::Unsigned)
}

/// Of an integer, or of a vector's lane. The specification wants a length with `vN`, but its own
/// examples leave out `hl`.
fn wanted_bytes(specifier: &Specifier) -> u8 {
    specifier.bytes().unwrap_or(4)
}

fn fits(specifier: &Specifier, given: &ArgumentType) -> bool {
    let has_class = match specifier.conversion {
        b's' => given.class == Class::Text,
        b'p' => matches!(given.class, Class::Pointer | Class::Text),
        _ if specifier.is_float() => given.class == Class::Float,
        _ => is_integer(given),
    };
    let has_size = match specifier.lanes {
        Some(_) => given.bytes == wanted_bytes(specifier),
        None => !is_integer(given) || given.bytes.max(4) == wanted_bytes(specifier).max(4),
    };
    has_class && has_size && usize::from(given.lanes) == specifier.lanes.unwrap_or(1)
}

fn wanted(specifier: &Specifier) -> String {
    let name = match (specifier.conversion, wanted_bytes(specifier)) {
        (b's', _) => return "a string literal".into(),
        (b'p', _) => return "a pointer".into(),
        (b'c', _) => "char",
        _ if specifier.is_float() && specifier.lanes.is_none() => {
            return "`float` or `double`".into();
        }
        (_, 2) if specifier.is_float() => "half",
        (_, 4) if specifier.is_float() => "float",
        _ if specifier.is_float() => "double",
        (_, 1) => "char",
        (_, 2) => "short",
        (_, 4) => "int",
        _ => "long",
    };
    let sign = if b"ouxX".contains(&specifier.conversion) { "u" } else { "" };
    format!("`{sign}{name}{}`", specifier.lanes.map_or(String::new(), |it| it.to_string()))
}

/// The specifier for `given`, with the same conversion if that suits it.
fn fitting(specifier: &Specifier, given: &ArgumentType) -> Option<String> {
    let conversion = match given.class {
        Class::Signed | Class::Unsigned if specifier.is_integer() => specifier.conversion.into(),
        Class::Float if specifier.is_float() => specifier.conversion.into(),
        Class::Signed => 'd',
        Class::Unsigned => 'u',
        Class::Float => 'f',
        Class::Pointer => return Some("%p".into()),
        Class::Text => return Some("%s".into()),
        Class::Other => return None,
    };
    Some(match (given.lanes, given.bytes) {
        (1, 8) if is_integer(given) => format!("%l{conversion}"),
        (1, _) => format!("%{conversion}"),
        (lanes, 1) => format!("%v{lanes}hh{conversion}"),
        (lanes, 2) => format!("%v{lanes}h{conversion}"),
        (lanes, 4) => format!("%v{lanes}hl{conversion}"),
        (lanes, _) => format!("%v{lanes}l{conversion}"),
    })
}
