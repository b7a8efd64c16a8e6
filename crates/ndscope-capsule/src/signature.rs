//! Holds a capsule's arguments against its kernel's parameters. A driver that is handed a number
//! where it expects an object may crash, and one that is handed the wrong type computes nonsense.

use crate::flaw::{Flaw, require};
use crate::label::may_be_null;
use ndscope_model::capsule::{Argument, Given, ImageKind, Manifest, Parameter, Space, Type};
use ndscope_model::text::counted;

const QUALIFIERS: [&str; 9] = [
    "const",
    "volatile",
    "restrict",
    "global",
    "constant",
    "local",
    "read_only",
    "write_only",
    "read_write",
];

fn unqualified(type_name: &str) -> String {
    let is_qualifier = |word: &str| QUALIFIERS.contains(&word.trim_start_matches('_'));
    Vec::from_iter(type_name.split_whitespace().filter(|it| !is_qualifier(it))).join(" ")
}

/// The built-in type to which a pointer of this type points.
pub(crate) fn pointee(type_name: &str) -> Option<Type> {
    let (pointee, _) = type_name.rsplit_once('*')?;
    let pointee = unqualified(pointee);
    Type::parse(pointee.strip_prefix("atomic_").unwrap_or(&pointee))
}

pub(crate) fn image_kind(type_name: &str) -> Option<ImageKind> {
    match unqualified(type_name).as_str() {
        "image1d_t" => Some(ImageKind::Line),
        "image1d_array_t" => Some(ImageKind::Lines),
        "image1d_buffer_t" => Some(ImageKind::LineInBuffer),
        "image2d_t" | "image2d_depth_t" => Some(ImageKind::Plane),
        "image2d_array_t" | "image2d_array_depth_t" => Some(ImageKind::Planes),
        "image3d_t" => Some(ImageKind::Volume),
        _ => None,
    }
}

pub(crate) fn check(manifest: &Manifest, parameters: &[Parameter]) -> Result<(), Flaw> {
    let (kernel, given) = (&manifest.kernel, manifest.arguments.len());
    if given != parameters.len() {
        let list = parameters.iter().map(|it| format!("{} {}", it.type_name, it.name));
        let list = Vec::from_iter(list).join(", ");
        let takes = counted(parameters.len() as u64, "argument");
        let problem =
            format!("{kernel} takes {takes}, and the capsule has {given}\n{kernel}({list})");
        return Err(Flaw::new("arguments", problem));
    }
    for (at, (argument, parameter)) in manifest.arguments.iter().zip(parameters).enumerate() {
        let key = format!("arguments[{at}]");
        // A parameter may be renamed, but one that has moved would get another's value.
        let moved = parameters.iter().position(|it| Some(&it.name) == argument.name.as_ref());
        if let Some(place) = moved.filter(|&place| place != at) {
            let name = &parameters[place].name;
            let problem =
                format!("`{name}` is argument {place} of {kernel}; keep the kernel's order");
            return Err(Flaw::new(key, problem));
        }
        check_one(argument, parameter, &key)?;
    }
    Ok(())
}

fn check_one(argument: &Argument, parameter: &Parameter, key: &str) -> Result<(), Flaw> {
    let (Parameter { name, type_name, .. }, given) = (parameter, &argument.given);
    let is_memory = matches!(given, Given::Memory { .. });
    let (fits, needs) = match parameter.space {
        _ if image_kind(type_name).is_some() => (is_memory, "`memory`"),
        _ if unqualified(type_name) == "sampler_t" => {
            (matches!(given, Given::Sampler(_)), "`sampler`")
        }
        Space::Local => (matches!(given, Given::Local { .. }), "`local_bytes`"),
        Space::Global | Space::Constant => {
            // A capture that could not learn the signature does not know it for a null buffer.
            let is_null =
                *given == Given::Null || argument.type_name.is_none() && may_be_null(given);
            (is_memory || is_null, "`memory` or `null`")
        }
        Space::Private => (matches!(given, Given::Value(_) | Given::Bytes(_)), "`value` or `hex`"),
    };
    let theirs = format!("the kernel's `{name}` is {type_name}");
    require!(fits, key, "{theirs}, which needs {needs}");

    let ours = argument.type_name.as_deref().unwrap_or_default();
    // An edit may change signs, or make a pointer's elements vectors or bytes.
    let kind = |it: Type| (it.scalar.is_float(), it.scalar.bytes());
    let agrees = match (
        Type::parse(ours).zip(Type::parse(type_name)),
        pointee(ours).zip(pointee(type_name)),
    ) {
        (Some((ours, theirs)), _) => kind(ours) == kind(theirs) && ours.lanes == theirs.lanes,
        (_, Some((ours, theirs))) => {
            !is_memory || kind(ours) == kind(theirs) || theirs.scalar.bytes() == 1
        }
        _ => true,
    };
    require!(agrees, format!("{key}.type"), "it is {ours}, but {theirs}\ncorrect or remove it");

    let bytes = match given {
        _ if parameter.space != Space::Private => None,
        Given::Bytes(hex) => Some(hex.0.len() as u64),
        Given::Value(_) => Type::parse(ours).map(|it| it.bytes() as u64),
        _ => None,
    };
    if let Some((bytes, needed)) = bytes.zip(parameter.element_bytes) {
        require!(bytes == needed, key, "it has {bytes} bytes, but {theirs}, which has {needed}");
    }
    Ok(())
}
