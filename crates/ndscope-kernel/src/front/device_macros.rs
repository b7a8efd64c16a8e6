//! Asks the device's compiler what it defines, by running a kernel that spells it out.

use crate::preprocess::DeviceMacros;
use crate::{Error, Job};
use ndscope_device::replay::Extra;
use ndscope_model::capsule::{Code, Recipe};
use std::fmt::Write;

const KERNEL: &str = "
kernel void ndscope_macros(global char *out, ulong room) {
    for (ulong at = 0; at < sizeof(ndscope_text) && at < room; at++)
        out[at] = ndscope_text[at];
}";

/// For the answers together.
const ROOM: u64 = 1 << 18;

/// Afterwards `macros` has each of `names`.
pub fn learn(
    job: &mut Job<'_>,
    options: &str,
    names: &[String],
    macros: &mut DeviceMacros,
) -> Result<(), Error> {
    let names = Vec::from_iter(names.iter().filter(|it| !macros.contains_key(*it)));
    if names.is_empty() {
        return Ok(());
    }
    let recipe = Recipe { code: Code::Source(source(&names).into()), options: options.into() };
    let id = job.replayer.compile(&recipe, "ndscope_macros", job.build_patience)?.id;
    let extras =
        [Extra::Buffer { bytes: ROOM, start: Vec::new(), read: ROOM }, Extra::Number(ROOM)];
    let probed = job.replayer.probe_alone(id, 1, &extras, job.build_patience);
    job.replayer.release_probe(id);
    let text = String::from_utf8_lossy(&probed?.buffers[0]).into_owned();
    let mut answers = text.lines();
    for name in names {
        let answer = answers.next().and_then(|it| it.strip_prefix('(')?.strip_suffix(')'));
        macros.insert(name.clone(), answer.map(|it| it.trim().into()));
    }
    Ok(())
}

/// Its text has a line for each name: the expansion in parentheses, or nothing.
fn source(names: &[&String]) -> String {
    let mut text = String::from(
        "#define NDSCOPE_QUOTED(x) #x\n#define NDSCOPE_SPELT(x) NDSCOPE_QUOTED(x)\n\
         constant char ndscope_text[] =\n",
    );
    for name in names {
        _ = match name.split_once('(') {
            Some((query, _)) => writeln!(
                text,
                "#ifdef {query}\n#if {name}\n\"(1)\"\n#else\n\"(0)\"\n#endif\n#endif\n\"\\n\""
            ),
            None => writeln!(text, "#ifdef {name}\nNDSCOPE_SPELT(({name}))\n#endif\n\"\\n\""),
        };
    }
    text + ";" + KERNEL
}
