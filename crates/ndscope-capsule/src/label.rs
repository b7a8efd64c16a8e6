//! Gives a captured launch's arguments their names and types, which its program never stated.

use crate::number::{Number, bits};
use ndscope_model::capsule::{Given, Manifest, Numbers, Parameter, Space, Type};

const POINTER_BYTES: usize = 8;

/// Nothing changes if the counts differ. What the driver gets stays the same.
pub fn label(manifest: &mut Manifest, parameters: &[Parameter]) {
    if manifest.arguments.len() != parameters.len() {
        return;
    }
    let (mut unnamed, mut names) = (std::mem::take(&mut manifest.memory), Vec::new());
    for (argument, parameter) in manifest.arguments.iter_mut().zip(parameters) {
        argument.name = Some(parameter.name.clone()).filter(|name| !name.is_empty());
        argument.type_name = Some(parameter.type_name.clone()).filter(|name| !name.is_empty());
        match (&mut argument.given, parameter.space) {
            (given, Space::Global | Space::Constant) if may_be_null(given) => *given = Given::Null,
            (Given::Bytes(hex), _) => {
                if let Some(numbers) =
                    Type::parse(&parameter.type_name).and_then(|it| numbers(&hex.0, it))
                {
                    argument.given = Given::Value(numbers);
                }
            }
            (Given::Memory { name, .. }, _) => {
                if let Some(memory) = unnamed.remove(name) {
                    let wanted = argument.name.clone().filter(|it| !unnamed.contains_key(it));
                    let new = wanted.unwrap_or(name.clone());
                    manifest.memory.insert(new.clone(), memory);
                    names.push((name.clone(), new));
                }
                *name =
                    names.iter().find(|it| it.0 == *name).map_or(name.clone(), |it| it.1.clone());
            }
            _ => {}
        }
    }
    manifest.memory.append(&mut unnamed);
}

/// A program passes a null buffer as it passes eight bytes of local memory, or as a zero.
pub(crate) fn may_be_null(given: &Given) -> bool {
    match given {
        Given::Local { bytes } => *bytes == POINTER_BYTES as u64,
        Given::Bytes(hex) => hex.0 == [0; POINTER_BYTES],
        _ => false,
    }
}

/// `None` where numbers would not give the same bytes back, as for a NaN.
fn numbers(bytes: &[u8], of: Type) -> Option<Numbers> {
    let (lanes, padding) = bytes.split_at_checked(of.lanes * of.scalar.bytes())?;
    let number = |lane: &[u8]| {
        let number: serde_json::Number =
            Number::from_bits(of.scalar, bits(lane)).show(of.scalar).parse().ok()?;
        let back = Number::from(&number).to_bits(of.scalar).ok()?.to_le_bytes();
        back.starts_with(lane).then_some(number)
    };
    let is_plain = bytes.len() == of.bytes() && padding.iter().all(|&byte| byte == 0);
    is_plain
        .then(|| lanes.chunks(of.scalar.bytes()).map(number).collect::<Option<_>>().map(Numbers))?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(bytes: &[u8], of: &str) -> Option<String> {
        numbers(bytes, Type::parse(of).unwrap()).map(|it| serde_json::to_string(&it).unwrap())
    }

    #[test]
    fn a_value_becomes_numbers_only_where_they_give_its_bytes_back() {
        assert_eq!(shown(&0.1_f32.to_le_bytes(), "float").unwrap(), "0.1");
        assert_eq!(shown(&(-0.0_f64).to_le_bytes(), "double").unwrap(), "-0.0");
        assert_eq!(shown(&u64::MAX.to_le_bytes(), "ulong").unwrap(), u64::MAX.to_string());
        assert_eq!(shown(&[255, 1, 2, 0], "char3").unwrap(), "[-1,1,2]");
        assert_eq!(shown(&[255, 1, 2, 9], "char3"), None);
        assert_eq!(shown(&f32::NAN.to_le_bytes(), "float"), None);
        assert_eq!(shown(&[1, 0], "int"), None);
    }
}
