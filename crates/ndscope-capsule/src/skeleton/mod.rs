//! A first launch for a bare kernel, guessed from its signature and its text.
//!
//! Every extent gets the same length, and a buffer is larger than the launch unless it is plainly
//! indexed by the work-item. That keeps the usual kernels in bounds.

mod body;
mod roles;

use crate::Error;
use body::Body;
use ndscope_model::capsule::{
    Access, Argument, BuiltKernel, Contents, FORMAT, Given, Hex, Image, ImageKind, Manifest,
    Memory, Numbers, Parameter, Sampler, Scalar, Space, Type,
};
use ndscope_model::sizes::product;
use roles::Role;

/// A buffer whose index is computed has this many elements a work-item, enough for `vload16`.
const MARGIN: u64 = 16;
const MOST_BUFFER_BYTES: u64 = 256 << 20;
/// Half of what every device has, for each of `__constant` and `__local`.
const CONSTANT_BYTES: u64 = 32 << 10;
const LOCAL_BYTES: u64 = 16 << 10;
/// For the elements of a buffer, where their size is not known.
const ASSUMED_BYTES: u64 = 64;

pub struct Skeleton {
    /// Without its program.
    pub manifest: Manifest,
    /// For each argument, what it was given, in words.
    pub remarks: Vec<String>,
}

/// `source` is the kernel's text with its headers, or empty. `group` is the user's wish.
pub fn skeleton(
    kernel: &BuiltKernel,
    parameters: &[Parameter],
    source: &[u8],
    group: Option<[u64; 3]>,
) -> Result<Skeleton, Error> {
    let required_group = kernel.required_group.or(group);
    if required_group.is_some_and(|it| product(it) > 1 << 20) {
        return Err(Error::Program("no device has groups of over a million work-items".into()));
    }
    let kernel = &BuiltKernel { required_group, ..kernel.clone() };
    let guess = Guess::new(kernel, parameters, Body::of(source, &kernel.name));
    let mut manifest = Manifest {
        format: FORMAT.into(),
        kernel: kernel.name.clone(),
        global: guess.global.clone(),
        local: guess.local.clone(),
        ..Manifest::default()
    };
    let mut remarks = Vec::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let name =
            if parameter.name.is_empty() { format!("arg{index}") } else { parameter.name.clone() };
        let (given, remark) = match guess.memory(parameter, index as u64 + 1) {
            Some((memory, remark)) => {
                manifest.memory.insert(name.clone(), memory);
                (Given::Memory { name: name.clone(), offset: 0, bytes: None }, remark)
            }
            None => guess.value(parameter)?,
        };
        let type_name = Some(parameter.type_name.clone());
        manifest.arguments.push(Argument { name: Some(name), type_name, given });
        remarks.push(remark);
    }
    Ok(Skeleton { manifest, remarks })
}

struct Guess {
    body: Body,
    /// The length of every extent.
    side: u64,
    global: Vec<u64>,
    local: Option<Vec<u64>>,
    /// How many elements the extents span together.
    cells: u64,
    /// What each `__local` and each `__constant` parameter may take.
    shares: [u64; 2],
}

impl Guess {
    fn new(kernel: &BuiltKernel, parameters: &[Parameter], body: Body) -> Self {
        let of_required =
            kernel.required_group.and_then(|it| it.iter().rposition(|&size| size > 1));
        let dimensions = body.dimensions().max(of_required.map_or(1, |last| last + 1));
        let in_space = |space| parameters.iter().filter(move |it| it.space == space);
        let is_row_length = |it: &&Parameter| {
            Type::parse(&it.type_name).is_some_and(|it| !it.scalar.is_float())
                && Role::of(&it.name, &body, dimensions) == Role::Extent
                && (body.meets(&it.name, &["*"]) || body.has("mad24"))
        };
        let has_rows = in_space(Space::Private).any(|it| is_row_length(&it));
        let shares = [(Space::Local, LOCAL_BYTES), (Space::Constant, CONSTANT_BYTES)].map(
            |(space, bytes)| bytes >> in_space(space).count().max(1).next_power_of_two().ilog2(),
        );
        let has_image = parameters.iter().any(|it| image_kind(it).is_some());
        let side = match dimensions {
            3 => 32,
            _ if dimensions == 2
                || has_rows
                || has_image
                || in_space(Space::Constant).count() != 0 =>
            {
                256
            }
            _ if body.has_loop() => 4096,
            _ => 65_536,
        };
        let has_local = in_space(Space::Local).count() != 0 || kernel.local_bytes.unwrap_or(0) > 4;
        let chosen = || {
            // An array in local memory usually has an element for each work-item.
            let declared = kernel.local_bytes.filter(|&bytes| bytes > 8).map(|bytes| bytes / 4);
            let most = [Some(64), kernel.max_group_size, declared].into_iter().flatten().min();
            vec![1 << (most.unwrap_or(1).max(1).ilog2() / dimensions as u32); dimensions]
        };
        let required = kernel.required_group.map(|it| it[..dimensions].to_vec());
        let local = required.or_else(|| (has_local || body.works_in_groups()).then(chosen));
        let rounded =
            |axis| u64::next_multiple_of(side, local.as_ref().map_or(1, |it: &Vec<u64>| it[axis]));
        let global = Vec::from_iter((0..dimensions).map(rounded));
        let items: u64 = global.iter().product();
        let cells = if has_rows && dimensions == 1 { items * side } else { items };
        Self { body, side, global, local, cells, shares }
    }

    fn memory(&self, parameter: &Parameter, seed: u64) -> Option<(Memory, String)> {
        let kind = image_kind(parameter);
        let pointee =
            parameter.type_name.strip_suffix('*').filter(|_| parameter.space != Space::Local);
        let name = pointee.or(kind.map(|_| "uchar"))?;
        let name =
            if name == "void" { "uchar" } else { name.strip_prefix("atomic_").unwrap_or(name) };
        let element = Type::parse(name);
        let is_input = parameter.is_const || self.body.is_output(&parameter.name) == Some(false);
        let (before, contents) = match element {
            // The values may serve as indices.
            Some(element) if is_input => {
                let max = (!element.scalar.is_float() && kind.is_none())
                    .then(|| (self.side.min(128) - 1).into());
                (Contents::Random { seed, min: None, max }, "random")
            }
            _ => (Contents::Constant(Numbers(vec![0.into()])), "zeros"),
        };
        let mut memory = Memory { before: Some(before), ..Memory::default() };
        if let Some(kind) = kind {
            let uses = |suffix| {
                ["read_image", "write_image"]
                    .iter()
                    .any(|it| self.body.has(&format!("{it}{suffix}")))
            };
            let channel = match () {
                () if uses("ui") => "CL_UNSIGNED_INT8",
                () if uses("i") => "CL_SIGNED_INT8",
                () => "CL_UNORM_INT8",
            };
            let side = if kind.extents() == 3 { self.side.min(32) } else { self.side };
            let (size, order) = (vec![side; kind.extents()], "CL_RGBA".into());
            memory.image = Some(Image { kind, size, order, channel: channel.into() });
            memory.access = if parameter.is_const { Access::ReadOnly } else { Access::ReadWrite };
            return Some((memory, format!("an image of {channel}, {contents}")));
        }
        let is_exact = self.body.is_one_to_one(&parameter.name);
        let bytes = element.map(|it| it.bytes() as u64).or(parameter.element_bytes);
        let bytes = bytes.unwrap_or(ASSUMED_BYTES).max(1);
        let room =
            if parameter.space == Space::Constant { self.shares[1] } else { MOST_BUFFER_BYTES };
        let wanted = if is_exact { self.global[0] } else { self.cells * MARGIN };
        let count = wanted.min(room / bytes).max(1);
        match element {
            Some(element) => {
                (memory.type_name, memory.count) = (Some(element.to_string()), Some(count))
            }
            None => memory.bytes = Some(count * bytes),
        }
        let guessed = if is_exact && count == wanted { "" } else { "; the length is a guess" };
        Some((
            memory,
            format!("{} × {name}, {contents}{guessed}", ndscope_model::text::count(count)),
        ))
    }

    fn value(&self, parameter: &Parameter) -> Result<(Given, String), Error> {
        let Parameter { name, type_name, element_bytes, .. } = parameter;
        if parameter.space == Space::Local {
            let items: u64 = self.local.iter().flatten().product();
            let bytes = (4 * items * element_bytes.unwrap_or(ASSUMED_BYTES))
                .clamp(1, self.shares[0].max(1));
            return Ok((Given::Local { bytes }, format!("{bytes} bytes of local memory, a guess")));
        }
        if type_name == "sampler_t" {
            return Ok((Given::Sampler(Sampler::default()), "nearest, clamped to the edge".into()));
        }
        if let Some(Type { scalar, lanes }) = Type::parse(type_name) {
            let (value, remark) = match Role::of(name, &self.body, self.global.len()) {
                _ if scalar.is_float() => (1, "1"),
                Role::Extent if matches!(scalar, Scalar::Char | Scalar::Uchar) => (1, "1"),
                Role::Extent if scalar.bytes() == 2 => (self.side.min(4096), "taken for a size"),
                Role::Extent => (self.side, "taken for a size"),
                Role::Zero => (0, "0"),
                Role::One => (1, "1"),
            };
            let remark = if value > 1 { format!("{value}, {remark}") } else { remark.into() };
            return Ok((Given::Value(Numbers(vec![value.into(); lanes])), remark));
        }
        match element_bytes.filter(|&bytes| parameter.space == Space::Private && bytes <= 1 << 20) {
            Some(bytes) => {
                Ok((Given::Bytes(Hex(vec![0; bytes as usize])), format!("{bytes} zero bytes")))
            }
            None => Err(Error::Program(format!(
                "no value can be made for `{name}`, which is {type_name}\n\
                 a capsule holds numbers, structs of a known size, buffers, images and samplers"
            ))),
        }
    }
}

fn image_kind(parameter: &Parameter) -> Option<ImageKind> {
    crate::signature::image_kind(&parameter.type_name)
}
