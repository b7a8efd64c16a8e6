//! Everything about a capsule that can be checked without its kernel's signature.

use crate::flaw::{Flaw, require};
use crate::{Capsule, Folder, plan};
use ndscope_model::capsule::{Manifest, Program};
use ndscope_model::text;

const MAX_CODE_BYTES: u64 = 256 << 20;
/// Also the most memories. Devices allow a few hundred arguments.
const MAX_ARGUMENTS: usize = 4096;

pub(crate) fn capsule(capsule: &Capsule) -> Result<(), Flaw> {
    let Manifest { kernel, global, local, offset, arguments, memory, .. } = &capsule.manifest;
    require!(!kernel.is_empty() && !kernel.contains('\0'), "kernel", "give the kernel's name");
    check_sizes(global, local.as_deref(), offset.as_deref())
        .map_err(|(key, problem)| Flaw::new(key, problem))?;
    for (key, count) in [("arguments", arguments.len()), ("memory", memory.len())] {
        require!(count <= MAX_ARGUMENTS, key, "{count} entries are more than {MAX_ARGUMENTS}");
    }
    program(&capsule.folder, &capsule.manifest.program, "program")?;
    plan::check(capsule)
}

/// Fails with the one that is wrong (`global`, `local` or `offset`), and why.
pub fn check_sizes(
    global: &[u64],
    local: Option<&[u64]>,
    offset: Option<&[u64]>,
) -> Result<(), (&'static str, String)> {
    if !(1..=3).contains(&global.len()) {
        return Err(("global", format!("give 1, 2 or 3 sizes, not {}", global.len())));
    }
    for (key, sizes) in [("global", Some(global)), ("local", local), ("offset", offset)] {
        let Some(sizes) = sizes else { continue };
        let product = sizes.iter().try_fold(1_u64, |product, &it| product.checked_mul(it));
        let problem = if sizes.len() != global.len() {
            let (given, needed) = (text::counted(sizes.len() as u64, "dimension"), global.len());
            format!("it has {given}, and the global size has {needed}")
        } else if key == "offset" {
            if sizes.iter().zip(global).all(|(start, &size)| start.checked_add(size).is_some()) {
                continue;
            }
            "with the global size, it overflows 64 bits".into()
        } else if sizes.contains(&0) {
            "a size must be at least 1".into()
        } else if product.is_none() {
            "the number of work-items overflows 64 bits".into()
        } else {
            continue;
        };
        return Err((key, problem));
    }
    Ok(())
}

fn program(folder: &Folder, program: &Program, key: &str) -> Result<(), Flaw> {
    let Program { source, binary, spirv, link, options, includes, constants } = program;
    let forms = [!source.is_empty(), binary.is_some(), spirv.is_some(), !link.is_empty()];
    let forms = forms.into_iter().filter(|&is_given| is_given).count();
    require!(forms == 1, key, "it needs exactly one of `source`, `binary`, `spirv` and `link`");
    require!(!options.contains('\0'), format!("{key}.options"), "it holds a NUL character");
    let has_no_use = !constants.is_empty() && spirv.is_none();
    require!(!has_no_use, format!("{key}.constants"), "they belong to a program with `spirv`");

    let files = (source.iter().map(|name| ("source", name)))
        .chain(binary.iter().map(|name| ("binary", name)))
        .chain(spirv.iter().map(|name| ("spirv", name)))
        .chain(includes.values().map(|name| ("includes", name)));
    let mut total = 0_u64;
    for (kind, name) in files {
        let key = format!("{key}.{kind}");
        let bytes = file_bytes(folder, name, &key)?;
        require!(bytes != 0 || matches!(kind, "source" | "includes"), key, "{name} is empty");
        total = total.saturating_add(bytes);
        let most = text::bytes(MAX_CODE_BYTES);
        require!(total <= MAX_CODE_BYTES, key, "with {name}, the program has more than {most}");
    }
    let mut parts = link.iter().enumerate();
    parts.try_for_each(|(at, part)| self::program(folder, part, &format!("{key}.link[{at}]")))
}

pub(crate) fn file_bytes(folder: &Folder, name: &str, key: &str) -> Result<u64, Flaw> {
    let path = folder.file(name).map_err(|error| Flaw::new(key, error))?;
    let found = path.metadata().map_err(|error| Flaw::new(key, format!("{name}: {error}")))?;
    Ok(found.len())
}
