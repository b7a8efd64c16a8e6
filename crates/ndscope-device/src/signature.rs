//! A kernel's parameters, from the device's own compiler.
//!
//! Drivers name a type as the source spells it. What a typedef stands for and how large a struct
//! is, only the compiler knows, so a small kernel is added to the source and asked.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr::{null, null_mut};

use cl3::kernel::{
    CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_ADDRESS_CONSTANT,
    CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_TYPE_CONST,
    CL_KERNEL_ARG_TYPE_PIPE,
};
use ndscope_model::capsule::{Code, Parameter, Recipe, Scalar, Space, Type};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_WRITE_ONLY, ClMem};
use opencl3::types::CL_BLOCKING;

use crate::compile::Program;
use crate::error::{During, Error};
use crate::loader::cl;

const PROBE: &str = "ndscope_types";
/// If the probe fails for all types together, this many are tried alone.
const MOST_RETRIES: usize = 8;
const OPAQUE: [&str; 5] = ["void", "sampler_t", "queue_t", "clk_event_t", "event_t"];

/// The parameters of `kernel`, with typedefs of built-in types resolved and the sizes of structs.
///
/// It builds the program once, and once more if a type is not built in. A type that cannot be
/// resolved, as in a binary, keeps its name and has no size.
pub fn signature(
    context: &Context,
    recipe: &Recipe,
    kernel: &str,
) -> Result<Vec<Parameter>, Error> {
    let mut parameters = declared(context, recipe, kernel)?;
    resolve(context, recipe, kernel, &mut parameters);
    Ok(parameters)
}

/// The first step of [`signature`].
pub(crate) fn declared(
    context: &Context,
    recipe: &Recipe,
    kernel: &str,
) -> Result<Vec<Parameter>, Error> {
    const OPTION: &str = "-cl-kernel-arg-info";
    let mut recipe = recipe.with_option(OPTION);
    let told = Program::build(context, &recipe)?.parameters(kernel);
    if told.is_ok() || !matches!(recipe.code, Code::Link(_) | Code::Binary(_)) {
        return told;
    }
    // PoCL wants the option at the last step too, where other drivers may refuse it.
    recipe.options += &format!(" {OPTION}");
    Program::build(context, &recipe).and_then(|it| it.parameters(kernel)).or(told)
}

impl Program {
    /// With their types as the source spells them. Most drivers tell them only for a program that
    /// was compiled with `-cl-kernel-arg-info`.
    pub fn parameters(&self, kernel: &str) -> Result<Vec<Parameter>, Error> {
        let kernel = self.kernel(kernel)?;
        let count = kernel.num_args().during("clGetKernelInfo")?;
        (0..count).map(|index| parameter(&kernel, index).during("clGetKernelArgInfo")).collect()
    }
}

fn parameter(kernel: &Kernel, index: u32) -> Result<Parameter, ClError> {
    let spelt = kernel.get_arg_type_name(index)?;
    let (element, stars) = split(&spelt);
    let space = match kernel.get_arg_address_qualifier(index)? {
        CL_KERNEL_ARG_ADDRESS_GLOBAL => Space::Global,
        CL_KERNEL_ARG_ADDRESS_CONSTANT => Space::Constant,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
        _ => Space::Private,
    };
    let access = kernel.get_arg_access_qualifier(index).unwrap_or(CL_KERNEL_ARG_ACCESS_NONE);
    let qualifiers = kernel.get_arg_type_qualifier(index).unwrap_or_default();
    let is_pipe = qualifiers & u64::from(CL_KERNEL_ARG_TYPE_PIPE) != 0;
    let built_in = Type::parse(element).map(|it| it.to_string());
    let element = built_in.as_deref().unwrap_or(element);
    let stored = Type::parse(element.strip_prefix("atomic_").unwrap_or(element));
    Ok(Parameter {
        name: kernel.get_arg_name(index)?,
        type_name: format!("{}{element}{stars}", if is_pipe { "pipe " } else { "" }),
        element_bytes: stored.filter(|_| !is_pipe).map(|it| it.bytes() as u64),
        space,
        is_const: space == Space::Constant
            || qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0
            || access == CL_KERNEL_ARG_ACCESS_READ_ONLY,
    })
}

/// `float *` as `float` and `*`.
fn split(type_name: &str) -> (&str, &str) {
    let name = type_name.trim();
    name.strip_suffix('*').map_or((name, ""), |element| (element.trim_end(), "*"))
}

/// The type's name, if the probe can ask about it.
fn unresolved(parameter: &Parameter) -> Option<&str> {
    let (element, stars) = split(&parameter.type_name);
    let is_image = stars.is_empty() && parameter.space != Space::Private;
    let is_word = |it: &str| it.chars().all(|it| it.is_alphanumeric() || it == '_');
    let is_named = match Vec::from_iter(element.split(' '))[..] {
        ["struct" | "union" | "enum", name] | [name] => !name.is_empty() && is_word(name),
        _ => false,
    };
    let is_opaque = is_image
        || OPAQUE.contains(&element)
        || element.starts_with("image") && element.ends_with("_t");
    (parameter.element_bytes.is_none() && is_named && !is_opaque).then_some(element)
}

/// The second step of [`signature`].
pub(crate) fn resolve(
    context: &Context,
    recipe: &Recipe,
    kernel: &str,
    parameters: &mut [Parameter],
) {
    let names = BTreeSet::from_iter(parameters.iter().filter_map(unresolved).map(str::to_owned));
    let names = Vec::from_iter(names);
    let alone = || {
        let each = names.chunks(1).take(if names.len() > 1 { MOST_RETRIES } else { 0 });
        each.filter_map(|name| probe(context, recipe, kernel, name)).flatten().collect()
    };
    let found = probe(context, recipe, kernel, &names).unwrap_or_else(alone);
    for parameter in parameters {
        let Some(&(bytes, built_in)) = unresolved(parameter).and_then(|it| found.get(it)) else {
            continue;
        };
        parameter.element_bytes = Some(bytes);
        if let Some(built_in) = built_in {
            parameter.type_name = format!("{built_in}{}", split(&parameter.type_name).1);
        }
    }
}

/// For each name, its size and the built-in type that it stands for.
fn probe(
    context: &Context,
    recipe: &Recipe,
    kernel: &str,
    names: &[String],
) -> Option<BTreeMap<String, (u64, Option<Type>)>> {
    let mut recipe = recipe.with_option("-w");
    let mut sources = ndscope_capsule::sources_of(&mut recipe, kernel).into_iter();
    let (source, _) = sources.next().filter(|_| !names.is_empty())?;
    source.extend(probe_source(names).bytes());
    let probe = Program::build(context, &recipe).ok()?.kernel(PROBE).ok()?;
    let answers = read_answers(context, &probe, 2 * names.len()).ok()?;
    let answer = |&[bytes, number]: &[u32; 2]| {
        (bytes.into(), number.checked_sub(1).and_then(|index| built_in().nth(index as usize)))
    };
    Some(names.iter().cloned().zip(answers.as_chunks().0.iter().map(answer)).collect())
}

fn read_answers(context: &Context, probe: &Kernel, count: usize) -> Result<Vec<u32>, Error> {
    #[allow(deprecated)]
    let queue = CommandQueue::create_default(context, 0).during("clCreateCommandQueue")?;
    // SAFETY: there is no host pointer, and the flags ask for none.
    let buffer = unsafe { Buffer::<u32>::create(context, CL_MEM_WRITE_ONLY, count, null_mut()) };
    let (buffer, mut answers) = (buffer.during("clCreateBuffer")?, vec![0; count]);
    // SAFETY: the probe's one parameter is a buffer, of which it writes `count` numbers.
    unsafe { probe.set_arg(0, &buffer.get()) }.during("clSetKernelArg")?;
    cl!(clEnqueueNDRangeKernel(
        queue.get(),
        probe.get(),
        1,
        null(),
        &1,
        &1,
        0,
        null(),
        null_mut()
    ))?;
    // SAFETY: the read blocks, and `answers` is as long as the buffer.
    let read = unsafe { queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut answers, &[]) };
    read.during("clEnqueueReadBuffer").map(|_| answers)
}

fn built_in() -> impl Iterator<Item = Type> {
    Scalar::ALL.into_iter().flat_map(|scalar| Type::LANES.map(|lanes| Type { scalar, lanes }))
}

fn probe_source(names: &[String]) -> String {
    let mut text = String::from("\n\n#line 1 \"<ndscope>\"\n");
    for extension in ["cl_khr_fp16", "cl_khr_fp64"] {
        text +=
            &format!("#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#endif\n");
    }
    text += &format!("__kernel void {PROBE}(__global unsigned *ndscope_out) {{\n");
    for (index, name) in names.iter().enumerate() {
        // The name comes from the compiler, so a macro must not change it.
        text += &format!("#undef {}\n", name.rsplit(' ').next().unwrap_or(name));
        text += &format!("ndscope_out[{}] = sizeof({name});\n", 2 * index);
        text += &format!(
            "ndscope_out[{}] = __builtin_types_compatible_p({name}, signed char)\n",
            2 * index + 1
        );
        for (number, known) in (1..).zip(built_in()) {
            let condition = match (known.scalar, known.lanes) {
                (Scalar::Half, 2..) => "defined(cl_khr_fp16)",
                (Scalar::Double, _) => "defined(cl_khr_fp64)",
                _ => "1",
            };
            let term = format!("{number} * __builtin_types_compatible_p({name}, {known})");
            text += &format!("#if {condition}\n+ {term}\n#endif\n");
        }
        text += ";\n";
    }
    text + "}\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::discovery;
    use crate::inventory::tests::pocl_device;

    #[test]
    fn a_linked_kernels_typedefs_are_resolved() {
        let part = |text: &str| Recipe { code: Code::Source(text.into()), options: String::new() };
        let main =
            "typedef float2 real; float f(void); kernel void k(global real *a) { *a = f(); }";
        let code = Code::Link(vec![part("float f(void) { return 1; }"), part(main)]);
        let device = discovery::select(Some(pocl_device().index)).unwrap();
        let context = Context::from_device(&device).unwrap();
        let found = signature(&context, &Recipe { code, options: String::new() }, "k").unwrap();
        assert_eq!((&found[0].type_name[..], found[0].element_bytes), ("float2*", Some(8)));
    }
}
