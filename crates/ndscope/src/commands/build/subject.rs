//! What is built: a file or a capsule, with the flags that change it.

use super::Arguments;
use ndscope_analysis::build::Intent;
use ndscope_capsule::{Capsule, Edits, Prepared, quoted};
use ndscope_model::capsule::{Code, Given, Recipe};

pub struct Subject {
    pub prepared: Prepared,
    pub capsule: Option<Capsule>,
}

impl Arguments {
    /// For a bare file.
    pub(super) fn all_options(&self) -> String {
        let define = |text: &String| match text.split_once('=') {
            Some((name, value)) => format!("-D{name}={}", quoted(value)),
            None => format!("-D{text}"),
        };
        Vec::from_iter(self.options.iter().cloned().chain(self.defines.iter().map(define)))
            .join(" ")
    }
}

impl Subject {
    pub fn read(arguments: &Arguments) -> anyhow::Result<Self> {
        let (path, folders) = (&arguments.file, &arguments.folders);
        let defines = arguments.defines.iter().map(|it| it.split_once('=').unwrap_or((it, "1")));
        let defines = defines.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        if !path.is_dir() && path.extension().is_none_or(|it| it != "json") {
            let prepared = ndscope_capsule::prepare_file(path, &arguments.all_options(), folders)?;
            return Ok(Self { prepared, capsule: None });
        }
        let capsule = Capsule::open(path)?;
        let (options, folders) = (arguments.options.clone(), folders.clone());
        let edits = Edits { options, folders, defines, ..Edits::default() };
        let prepared = ndscope_capsule::prepare(&capsule.folder, &capsule.manifest, &edits)?;
        Ok(Self { prepared, capsule: Some(capsule) })
    }

    /// Whether it suits only the driver that made it.
    pub fn has_binary(&self) -> bool {
        fn has_binary(recipe: &Recipe) -> bool {
            match &recipe.code {
                Code::Link(parts) => parts.iter().any(has_binary),
                code => matches!(code, Code::Binary(_)),
            }
        }
        has_binary(&self.prepared.recipe)
    }

    /// The one that it was captured on.
    pub fn device(&self) -> Option<&str> {
        Some(&self.capsule.as_ref()?.manifest.captured.as_ref()?.device)
    }

    /// From the flags, or else from the capsule's launch.
    pub fn intent(&self, arguments: &Arguments, kernel: &str) -> Intent {
        let launch = self.capsule.as_ref().map(|it| &it.manifest).filter(|it| it.kernel == kernel);
        let group =
            arguments.local.as_ref().map(|it| &it.0).or(launch.and_then(|it| it.local.as_ref()));
        let locals = launch.iter().flat_map(|it| &it.arguments).map(|it| match it.given {
            Given::Local { bytes } => bytes,
            _ => 0,
        });
        Intent {
            group: group.map(|sizes| std::array::from_fn(|axis| *sizes.get(axis).unwrap_or(&1))),
            local_bytes: arguments.local_bytes.unwrap_or(locals.fold(0, u64::saturating_add)),
        }
    }
}
