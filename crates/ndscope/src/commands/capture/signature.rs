//! Asks a compiler for the names and types that the program's own build did not keep.

use crate::commands::compiler::parameters;
use ndscope_capsule::{Edits, Folder, has_pointer_member, label, prepare};
use ndscope_launch::{Capture, CaptureError};
use ndscope_model::capsule::{Parameter, Space};
use std::time::Duration;

/// The capsule is whole without them, so they are not worth a long wait.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn add(capture: &mut Capture, ignore_pointers: bool) {
    let folder = Folder::open(capture.draft());
    let (Some(manifest), Ok(folder)) = (capture.manifest(), folder) else { return };
    let has_source = manifest.program.binary.is_none() && manifest.program.spirv.is_none();
    match parameters(&folder, manifest, PATIENCE) {
        Ok(parameters) => {
            label(manifest, &parameters);
            if ignore_pointers {
                return;
            }
            let source = prepare(&folder, manifest, &Edits::default()).map(|it| it.recipe);
            let holds_pointers = |it: &Parameter| {
                let (element, stars) =
                    (it.type_name.trim_end_matches('*'), it.type_name.matches('*'));
                let in_struct = || source.as_ref().is_ok_and(|it| has_pointer_member(it, element));
                it.space != Space::Local && (stars.count() > 1 || in_struct())
            };
            if let Some(index) = parameters.iter().position(holds_pointers) {
                let (name, type_name) = (&parameters[index].name, &parameters[index].type_name);
                let found =
                    format!("argument {index} ({name}) is {type_name}, a type that holds pointers");
                let error = CaptureError::stored_pointer(&manifest.kernel, &found);
                capture.refuse(error);
            }
        }
        // Binaries seldom keep them.
        Err(_) if !has_source => {}
        Err(error) => {
            let note = format!(
                "the arguments have no types, since a build outside the program failed: {error:#}"
            );
            manifest.captured.get_or_insert_default().notes.push(note);
        }
    }
}
