//! Makes a [`Space`] from the user's flags and the captured launch.

use super::expression::{Expression, Flag, Term, Value};
use super::groups::{self, Groups};
use super::macros::Macro;
use super::parse;
use super::space::{LocalArgument, Setting, Space};
use ndscope_model::capsule::{Argument, Given, Manifest, Type};

/// The flags' values, as typed.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub macros: Vec<String>,
    pub constraints: Vec<String>,
    pub local: Option<String>,
    pub global: Option<String>,
    pub local_bytes: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct DeviceLimits {
    pub group_items: u64,
    pub group_extents: [u64; 3],
    pub local_bytes: u64,
}

#[derive(Clone, Debug, Default)]
pub struct MacroFacts {
    pub is_mentioned: bool,
    pub value: Option<String>,
}

/// What is known of the captured launch.
pub struct Facts<'a> {
    pub manifest: &'a Manifest,
    pub device: DeviceLimits,
    /// By `reqd_work_group_size`.
    pub required_group: Option<[u64; 3]>,
    pub macros: &'a dyn Fn(&str) -> MacroFacts,
}

impl Space {
    pub fn new(request: &Request, facts: &Facts<'_>) -> Result<Self, String> {
        let manifest = facts.manifest;
        let mut macros = macros(request, facts)?;
        let names = |name: &str| meaning(name, &macros, facts);
        let flag = |name, text: &String| Flag { name, text: text.clone() };
        let constraints = request.constraints.iter().map(|text| flag("--where", text));
        let constraints = constraints.map(|flag| parse::one(&flag, 0, &names));
        let constraints: Vec<Expression> = constraints.collect::<Result<_, _>>()?;
        let global = request.global.as_ref().map(|text| flag("--global", text));
        let global = global.map(|flag| sizes(&flag, manifest, &names)).transpose()?;
        let locals = local_arguments(request, manifest, &names)?;

        let before_the_group = |name: &str| match names(name)? {
            Term::Group(_) => Err(format!("--local sets {name}; the captured one is {name}0")),
            term => Ok(term),
        };
        let groups = match (&request.local, facts.required_group) {
            (None, Some(_)) => Groups::Required,
            (None, None) => {
                let follows = global.iter().flatten().any(Expression::uses_group);
                let has_local_memory = !locals.is_empty();
                Groups::Listed(groups::shapes(manifest, facts.device, follows, has_local_memory))
            }
            (Some(word), _) if word == "captured" => {
                Groups::Listed(vec![manifest.local.as_deref().map(groups::padded)])
            }
            (Some(word), _) if word == "auto" => Groups::Listed(vec![None]),
            (Some(text), _) => {
                Groups::Given(sizes(&flag("--local", text), manifest, &before_the_group)?)
            }
        };

        let given = if let Groups::Given(given) = &groups { given.as_slice() } else { &[] };
        let sizing = || {
            let bytes = locals.iter().flat_map(|it| &it.given);
            given.iter().chain(global.iter().flatten()).chain(bytes)
        };
        let mut notes = Vec::new();
        for (index, it) in macros.iter_mut().enumerate() {
            if (facts.macros)(&it.name).is_mentioned {
                continue;
            } else if sizing().any(|size| size.uses_macro(index)) {
                it.is_passed = false;
            } else {
                let name = &it.name;
                notes.push(format!(
                    "the kernel's source never mentions {name}, so its values may all give the \
                     same kernel\ncheck the spelling in -D {name}"
                ));
            }
        }
        let captured = Setting {
            defines: Vec::new(),
            global: manifest.global.clone(),
            local: manifest.local.clone(),
            local_bytes: locals.iter().map(|it| (it.index, it.captured)).collect(),
        };
        let device = facts.device;
        let mut space =
            Self { macros, constraints, groups, global, locals, captured, device, notes };
        space.notes.extend(space.locals.iter().filter_map(|it| guess(it, &space.groups, manifest)));
        Ok(space)
    }
}

/// Whether the values of `-D` are well formed, whatever the launch.
pub fn check_macros(texts: &[String]) -> Result<(), String> {
    texts.iter().try_for_each(|text| Macro::parse(text).map(drop))
}

fn macros(request: &Request, facts: &Facts<'_>) -> Result<Vec<Macro>, String> {
    let mut macros: Vec<Macro> = Vec::new();
    for text in &request.macros {
        let mut new = Macro::parse(text)?;
        let name = &new.name;
        new.captured = (facts.macros)(name).value;
        if macros.iter().any(|it| it.name == *name) {
            return Err(format!("-D {name} is given twice\nlist its values in one: -D {name}=1,2"));
        } else if new.captured.is_some() && !text.contains('=') {
            return Err(format!(
                "{name} cannot be tried undefined, because the captured program defines it\n\
                 list its values: -D {name}=0,1"
            ));
        }
        macros.push(new);
    }
    Ok(macros)
}

fn meaning(name: &str, macros: &[Macro], facts: &Facts<'_>) -> Result<Term, String> {
    let manifest = facts.manifest;
    let constant = |value| Ok(Term::Constant(value));
    let size = |sizes: &[u64], axis: usize| {
        let size = i64::try_from(groups::padded(sizes)[axis]).map_err(|_| "it is too large")?;
        constant(Value::Number(size))
    };
    let axis = |names: [&str; 3]| names.iter().position(|it| *it == name);
    let arguments = || manifest.arguments.iter().enumerate();
    let word = Value::Word(name.into());
    if let Some(index) = macros.iter().position(|it| it.name == name) {
        Ok(Term::Macro(index))
    } else if let Some(axis) = axis(["lx", "ly", "lz"]) {
        Ok(Term::Group(axis))
    } else if let Some(axis) = axis(["gx", "gy", "gz"]) {
        size(&manifest.global, axis)
    } else if let Some(axis) = axis(["lx0", "ly0", "lz0"]) {
        size(manifest.local.as_ref().ok_or("the driver chose the captured group's size")?, axis)
    } else if let Some((_, argument)) = arguments().find(|it| is_named(*it, name)) {
        constant(Value::Number(integer(argument).ok_or(format!("{name} is no integer argument"))?))
    } else if macros.iter().flat_map(|it| &it.choices).any(|it| it.value == word)
        || Type::parse(name).is_some()
    {
        constant(word)
    } else if let Some(value) = (facts.macros)(name).value {
        constant(Value::of(&value))
    } else {
        let axes = manifest.global.len().min(3);
        let sizes = ["gx", "gy", "gz"][..axes].iter().chain(&["lx", "ly", "lz"][..axes]);
        let integers = arguments().filter(|(_, it)| integer(it).is_some()).map(name_of);
        let known = macros.iter().map(|it| it.name.clone());
        let known = Vec::from_iter(known.chain(sizes.map(|it| it.to_string())).chain(integers));
        Err(format!("unknown name {name}; there are {}", known.join(", ")))
    }
}

fn name_of((index, argument): (usize, &Argument)) -> String {
    argument.name.clone().unwrap_or(format!("arg{index}"))
}

fn is_named((index, argument): (usize, &Argument), name: &str) -> bool {
    argument.name.as_deref() == Some(name) || name == format!("arg{index}")
}

fn integer(argument: &Argument) -> Option<i64> {
    let is_float = |name: &String| Type::parse(name).is_some_and(|it| it.scalar.is_float());
    match &argument.given {
        _ if argument.type_name.as_ref().is_some_and(is_float) => None,
        Given::Value(lanes) if lanes.0.len() == 1 => lanes.0[0].as_i64(),
        _ => None,
    }
}

fn sizes(
    flag: &Flag,
    manifest: &Manifest,
    names: parse::Names<'_>,
) -> Result<Vec<Expression>, String> {
    // As the other commands take them: 16x16.
    let is_side = |side: &str| !side.starts_with('0') && side.parse::<u64>().is_ok();
    let text = flag.text.replace('x', if flag.text.split('x').all(is_side) { "," } else { "x" });
    let flag = &Flag { text, ..flag.clone() };
    let (list, axes) = (parse::list(flag, 0, names)?, manifest.global.len());
    if list.len() == axes {
        return Ok(list);
    }
    let wanted = ndscope_model::text::counted(axes as u64, "size");
    let what = format!("expected {wanted}: one for each dimension of the captured launch");
    Err(flag.point_at(0..flag.text.len(), &what))
}

fn local_arguments(
    request: &Request,
    manifest: &Manifest,
    names: parse::Names<'_>,
) -> Result<Vec<LocalArgument>, String> {
    let local = |(index, argument): (usize, &Argument)| match argument.given {
        Given::Local { bytes } => {
            let name = name_of((index, argument));
            Some(LocalArgument { index, name, captured: bytes, given: None })
        }
        _ => None,
    };
    let mut locals: Vec<_> = manifest.arguments.iter().enumerate().filter_map(local).collect();
    let known = match Vec::from_iter(locals.iter().map(|it| it.name.as_str())).join(", ") {
        none if none.is_empty() => "the kernel has no __local argument".to_owned(),
        all => format!("expected NAME=BYTES for a __local argument: {all}"),
    };
    for text in &request.local_bytes {
        let flag = Flag { name: "--local-bytes", text: text.clone() };
        let name = text.split('=').next().unwrap_or_default();
        let is_meant = |it: &&mut LocalArgument| {
            is_named((it.index, &manifest.arguments[it.index]), name.trim())
        };
        let found = locals.iter_mut().find(is_meant).filter(|_| text.contains('='));
        let found = found.ok_or_else(|| flag.point_at(0..name.len(), &known))?;
        if found.given.replace(parse::one(&flag, name.len() + 1, names)?).is_some() {
            return Err(flag.point_at(0..name.len(), "this argument's size is given twice"));
        }
    }
    Ok(locals)
}

/// Says what is assumed of an argument for which the user gave no size.
fn guess(local: &LocalArgument, groups: &Groups, manifest: &Manifest) -> Option<String> {
    let name = &local.name;
    let what = match (&local.given, groups, &manifest.local) {
        (Some(_), ..) => return None,
        (_, Groups::Listed(shapes), _) if shapes.len() == 1 => "keeps its captured size",
        (_, _, None) => "keeps its captured size, because the captured launch has no group size",
        _ => "grows with each side of the group, and never shrinks",
    };
    Some(format!(
        "the __local argument {name} {what}\n\
         if it needs more or less, say how much: --local-bytes '{name}=lx*4'"
    ))
}
