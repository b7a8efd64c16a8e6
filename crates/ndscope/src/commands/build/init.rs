//! `--init-capsule`.

use super::attempt::{Attempt, names};
use super::{Arguments, Subject};
use anyhow::{anyhow, bail, ensure};
use ndscope_capsule::{Error, Places, Skeleton, Sources, Writer};
use ndscope_model::capsule::{Code, MANIFEST, Manifest, Program};
use std::path::Path;

/// Refuses before a compiler has taken its time.
pub fn check(arguments: &Arguments, subject: &Subject) -> anyhow::Result<()> {
    let Some(folder) = &arguments.init_capsule else { return Ok(()) };
    let (file, shown) = (arguments.file.display(), folder.display());
    ensure!(
        subject.capsule.is_none(),
        "{file} is a capsule already\n--init-capsule takes a kernel's source"
    );
    let advice = "choose another folder, or remove this one";
    ensure!(!folder.join(MANIFEST).exists(), "{shown} already holds a capsule\n{advice}");
    let is_free = !folder.exists() || folder.read_dir().is_ok_and(|mut it| it.next().is_none());
    ensure!(is_free, Error::Occupied(folder.clone()));
    Ok(())
}

pub fn write(
    folder: &Path,
    arguments: &Arguments,
    subject: &Subject,
    attempt: &mut Attempt,
) -> anyhow::Result<Skeleton> {
    let kernel = match &attempt.kernels[..] {
        [kernel] => kernel.clone(),
        [] => bail!("no capsule was written: it needs a kernel"),
        several => {
            bail!(
                "no capsule was written: it is for one kernel\nchoose with --kernel: {}",
                names(several)
            )
        }
    };
    let parameters = attempt.compiler()?.signature(&kernel.name).map_err(|why| {
        anyhow!("no capsule was written: the driver does not tell the kernel's parameters\n{why}")
    })?;
    let code = &subject.prepared.recipe.code;
    let source = if let Code::Source(text) = code { &text[..] } else { &[] };
    let group = subject.intent(arguments, &kernel.name).group;
    let mut skeleton = ndscope_capsule::skeleton(&kernel, &parameters, source, group)?;

    let is_new = !folder.exists();
    let writer = Writer::create(folder)?;
    store(&writer, arguments, code, &mut skeleton.manifest).inspect_err(|_| {
        // It was new or empty, so all that it holds is ours.
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            _ = std::fs::remove_dir_all(entry.path())
                .or_else(|_| std::fs::remove_file(entry.path()));
        }
        is_new.then(|| std::fs::remove_dir(folder));
    })?;
    Ok(skeleton)
}

fn store(
    writer: &Writer,
    arguments: &Arguments,
    code: &Code,
    manifest: &mut Manifest,
) -> Result<(), Error> {
    let options = arguments.all_options();
    if let Code::Spirv { module, .. } = code {
        let name = "program.spv";
        writer.write(name, module)?;
        manifest.program = Program { spirv: Some(name.into()), options, ..Program::default() };
    } else {
        let mut sources = Sources::new(writer, Places::default());
        manifest.program = sources.add_file(&arguments.file, &options, &arguments.folders)?;
        manifest.origins = sources.finish();
    }
    writer.write_manifest(manifest)
}
