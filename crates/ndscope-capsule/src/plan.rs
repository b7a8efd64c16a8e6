//! A capsule's arguments and memory, in the form in which a driver takes them.

use crate::block::Pointee;
use crate::flaw::{Flaw, require};
use crate::number::Number;
use crate::{Block, Capsule, Element, Error, signature};
use ndscope_model::capsule::{
    Access, Argument, Given, ImageKind, Numbers, Parameter, Sampler, Space, Storage, Type,
};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// One for each of the kernel's parameters.
    pub arguments: Vec<Passed>,
    /// The memories that arguments name, in the order of their first use.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Passed {
    Bytes(Vec<u8>),
    Null,
    Local(u64),
    Sampler(Sampler),
    Memory(View),
}

/// What one argument sees of a memory.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub argument: usize,
    /// The argument's name, or else the memory's.
    pub name: String,
    /// Into [`Plan::blocks`].
    pub block: usize,
    pub range: Range<u64>,
    /// `None` for structs, and where no type is known.
    pub element: Option<Element>,
    pub element_bytes: Option<u64>,
    /// False also for the buffer under an image.
    pub is_image: bool,
    pub is_writable: bool,
}

impl Plan {
    pub fn views(&self) -> impl Iterator<Item = &View> {
        self.arguments.iter().filter_map(|it| match it {
            Passed::Memory(view) => Some(view),
            _ => None,
        })
    }

    pub fn views_of(&self, block: usize) -> impl Iterator<Item = &View> {
        self.views().filter(move |view| view.block == block)
    }
}

impl Capsule {
    /// Checks the arguments against the kernel's `parameters`, where the driver tells them, and
    /// takes from them the types and names that the manifest lacks.
    pub fn plan(&self, parameters: Option<&[Parameter]>) -> Result<Plan, Error> {
        let plan = || {
            parameters.map_or(Ok(()), |it| signature::check(&self.manifest, it))?;
            let mut planner = Planner { capsule: self, parameters, blocks: Vec::new() };
            let arguments = (0..self.manifest.arguments.len()).map(|at| planner.argument(at));
            Ok(Plan { arguments: arguments.collect::<Result<_, _>>()?, blocks: planner.blocks })
        };
        let told = |flaw: Flaw| if parameters.is_some() { flaw } else { flaw.without_signature() };
        plan().map_err(|flaw| told(flaw).within(&self.path))
    }
}

/// Plans as much as can be planned before the kernel is built.
pub(crate) fn check(capsule: &Capsule) -> Result<(), Flaw> {
    let mut planner = Planner { capsule, parameters: None, blocks: Vec::new() };
    for at in 0..capsule.manifest.arguments.len() {
        Flaw::unless_untyped(planner.argument(at))?;
    }
    let mut names = capsule.manifest.memory.keys();
    names.try_for_each(|name| Flaw::unless_untyped(planner.block(name, "memory")).map(drop))
}

struct Planner<'a> {
    capsule: &'a Capsule,
    parameters: Option<&'a [Parameter]>,
    blocks: Vec<Block>,
}

impl<'a> Planner<'a> {
    fn both(&self, at: usize) -> (&'a Argument, Option<&'a Parameter>) {
        (&self.capsule.manifest.arguments[at], self.parameters.map(|it| &it[at]))
    }

    /// The manifest's name for the argument's type, then the kernel's.
    fn type_names(&self, at: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        let (argument, parameter) = self.both(at);
        argument.type_name.as_deref().into_iter().chain(parameter.map(|it| it.type_name.as_str()))
    }

    fn pointee(&self, at: usize) -> Pointee {
        let element = self.type_names(at).find_map(signature::pointee).map(Element::from);
        let parameter = self.both(at).1;
        let bytes = element.map(Element::bytes).or(parameter.and_then(|it| it.element_bytes));
        let is_known = element.is_some() || parameter.is_some();
        Pointee { element, bytes: bytes.filter(|&it| it != 0), is_known }
    }

    fn argument(&mut self, at: usize) -> Result<Passed, Flaw> {
        let key = format!("arguments[{at}]");
        Ok(match &self.both(at).0.given {
            Given::Value(numbers) => {
                let advice = "`value` needs a built-in `type`, such as int or float4; \
                              give a struct as `hex`";
                let known = self.type_names(at).find_map(Type::parse);
                let known = known.ok_or_else(|| Flaw::untyped(&key, advice))?;
                let bytes = encode(numbers, known);
                Passed::Bytes(bytes.map_err(|why| Flaw::new(format!("{key}.value"), why))?)
            }
            Given::Bytes(hex) => {
                let (key, given) = (format!("{key}.hex"), hex.0.len());
                require!(given != 0, key, "it is empty");
                if let Some(known) = self.type_names(at).find_map(Type::parse) {
                    let needed = known.bytes();
                    require!(given == needed, key, "{known} has {needed} bytes, not {given}");
                }
                Passed::Bytes(hex.0.clone())
            }
            Given::Null => Passed::Null,
            &Given::Local { bytes } => {
                let is_sane = (1..=u32::MAX.into()).contains(&bytes);
                require!(is_sane, format!("{key}.local_bytes"), "give at least 1, and under 4 GiB");
                Passed::Local(bytes)
            }
            &Given::Sampler(sampler) => Passed::Sampler(sampler),
            Given::Memory { name, offset, bytes } => {
                let block = self.block(name, &format!("{key}.memory"))?;
                Passed::Memory(self.view(at, block, *offset, *bytes)?)
            }
        })
    }

    fn block(&mut self, name: &str, key: &str) -> Result<usize, Flaw> {
        if let Some(known) = self.blocks.iter().position(|block| block.name == name) {
            return Ok(known);
        }
        let Capsule { folder, manifest, .. } = self.capsule;
        let memory = manifest.memory.get(name).ok_or_else(|| {
            let names = Vec::from_iter(manifest.memory.keys().take(20).map(String::as_str));
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            Flaw::new(key, format!("no memory is named `{name}`; the capsule has {names}"))
        })?;
        let names_it =
            |it: &Argument| matches!(&it.given, Given::Memory { name: its, .. } if its == name);
        let first = manifest.arguments.iter().position(names_it);
        let pointee = first.map(|at| self.pointee(at)).unwrap_or_default();
        self.blocks.push(Block::new(folder, name, memory, pointee)?);
        Ok(self.blocks.len() - 1)
    }

    fn view(&self, at: usize, block: usize, offset: u64, bytes: Option<u64>) -> Result<View, Flaw> {
        let ((argument, parameter), key) = (self.both(at), format!("arguments[{at}]"));
        let Block { name, memory, bytes: whole, element, .. } = &self.blocks[block];
        let end = bytes.map_or(*whole, |bytes| offset.saturating_add(bytes));
        // A pointer into SVM may point just past the end.
        let is_inside = offset < end || (offset == end && memory.storage == Storage::Svm);
        let problem = format!("`offset` and `bytes` must lie within the {whole} bytes of `{name}`");
        require!(is_inside && end <= *whole, key, "{problem}");

        let kind = memory.image.as_ref().map(|image| image.kind);
        let type_name = self.type_names(at).last().unwrap_or_default();
        let is_image = kind.is_some() && !type_name.contains('*');
        if let Some(wanted) = signature::image_kind(type_name) {
            let problem =
                format!("{type_name} needs an `image` of its kind, which `{name}` is not");
            require!(kind == Some(wanted), key, "{problem}");
        }
        let is_buffer = matches!(kind, None | Some(ImageKind::LineInBuffer));
        require!(
            is_image || is_buffer,
            key,
            "{type_name} needs a buffer, but `{name}` is an image"
        );
        require!(!is_image || end - offset == *whole, key, "an image is passed whole");

        let pointee = self.pointee(at);
        let has_own_type = memory.type_name.as_deref().and_then(Type::parse).is_some();
        let element = if is_image || has_own_type { *element } else { pointee.element };
        let is_const = parameter.is_some_and(|it| it.is_const || it.space == Space::Constant);
        let own_name = argument.name.as_ref().or(parameter.map(|it| &it.name));
        Ok(View {
            argument: at,
            name: own_name.filter(|it| !it.is_empty()).unwrap_or(name).clone(),
            block,
            range: offset..end,
            element,
            element_bytes: element.map(Element::bytes).or(pointee.bytes),
            is_image,
            is_writable: !is_const && memory.access != Access::ReadOnly,
        })
    }
}

/// One number stands for every lane, as in OpenCL C.
fn encode(Numbers(numbers): &Numbers, known: Type) -> Result<Vec<u8>, String> {
    if numbers.len() != 1 && numbers.len() != known.lanes {
        let needed = ndscope_model::text::counted(known.lanes as u64, "number");
        return Err(format!("{known} takes {needed}, not {}", numbers.len()));
    }
    let mut bytes = vec![0; known.bytes()];
    let lane = |index| Number::from(&numbers[index as usize % numbers.len()]).to_bits(known.scalar);
    crate::contents::fill_lanes(known.into(), 0, &mut bytes, lane)?;
    Ok(bytes)
}
