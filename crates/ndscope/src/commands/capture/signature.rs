//! Asks a compiler for the names and types that the program's own build did not keep.

use crate::commands::compiler::parameters;
use ndscope_capsule::{Edits, Folder, has_pointer_member, label, prepare};
use ndscope_launch::{Capture, CaptureError};
use ndscope_model::capsule::{Manifest, Parameter, Space};
use std::time::Duration;

/// The capsule is whole without them, so they are not worth a long wait.
const PATIENCE: Duration = Duration::from_secs(120);

/// It holds for every launch of one distinct kernel.
pub enum Signature {
    Known {
        parameters: Vec<Parameter>,
        /// The parameter for which the launch is refused.
        pointers: Option<String>,
    },
    Unknown {
        note: Option<String>,
    },
}

impl Signature {
    /// `None` if there is no capsule.
    pub fn of(capture: &mut Capture, ignore_pointers: bool) -> Option<Self> {
        let folder = Folder::open(capture.draft()).ok()?;
        let manifest = capture.manifest()?;
        // Binaries seldom keep them.
        let has_source = manifest.program.binary.is_none() && manifest.program.spirv.is_none();
        Some(match parameters(&folder, manifest, PATIENCE) {
            Ok(parameters) if ignore_pointers => Self::Known { parameters, pointers: None },
            Ok(parameters) => {
                Self::Known { pointers: pointers(&folder, manifest, &parameters), parameters }
            }
            Err(error) => {
                let note = format!(
                    "the arguments have no types, since a build outside the program failed: {error:#}"
                );
                Self::Unknown { note: has_source.then_some(note) }
            }
        })
    }

    pub fn apply(&self, capture: &mut Capture) {
        let Some(manifest) = capture.manifest() else { return };
        match self {
            Self::Known { pointers: Some(found), .. } => {
                let error = CaptureError::stored_pointer(&manifest.kernel, found);
                capture.refuse(error);
            }
            Self::Known { parameters, .. } => label(manifest, parameters),
            Self::Unknown { note } => {
                manifest.captured.get_or_insert_default().notes.extend(note.clone());
            }
        }
    }
}

fn pointers(folder: &Folder, manifest: &Manifest, parameters: &[Parameter]) -> Option<String> {
    let source = prepare(folder, manifest, &Edits::default()).map(|it| it.recipe);
    let holds_pointers = |it: &Parameter| {
        let (element, stars) = (it.type_name.trim_end_matches('*'), it.type_name.matches('*'));
        let in_struct = || source.as_ref().is_ok_and(|it| has_pointer_member(it, element));
        it.space != Space::Local && (stars.count() > 1 || in_struct())
    };
    let index = parameters.iter().position(holds_pointers)?;
    let Parameter { name, type_name, .. } = &parameters[index];
    Some(format!("argument {index} ({name}) is {type_name}, a type that holds pointers"))
}
