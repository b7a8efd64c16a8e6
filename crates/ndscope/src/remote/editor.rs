//! `dap --on`: sends the files that an editor's request names, and then the request.

use super::inputs;
use super::line::Line;
use super::route::{Route, in_mirror};
use crate::commands::dap::{self, PREPARED};
use anyhow::Context;
use ndscope_debug::dap::{Need, forward};
use ndscope_remote::{Feeder, Site};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub fn feed(site: &Site) -> anyhow::Result<Box<dyn FnOnce(Feeder) + Send>> {
    let (site, here) = (site.clone(), std::env::current_dir()?);
    let provide = move |feeder: &mut Feeder, need: Need<'_>| match need {
        Need::File(path) if path.is_file() => feeder.put(&inputs::one_file(path)),
        Need::File(_) => {}
        Need::Launch(configuration) => {
            let prepared = prepare(configuration, &here, &site, feeder);
            configuration[PREPARED] = json!(prepared.map_err(|error| format!("{error:#}")));
        }
    };
    Ok(Box::new(|mut feeder| _ = forward(std::io::stdin().lock(), &mut feeder, provide)))
}

/// Gives the words of `debug` on the host.
fn prepare(
    configuration: &mut Value,
    start: &Path,
    site: &Site,
    feeder: &Feeder,
) -> anyhow::Result<Vec<String>> {
    let (folder, mirror) =
        (start.join(configuration["cwd"].as_str().unwrap_or(".")), Path::new(&site.mirror));
    std::env::set_current_dir(&folder)
        .with_context(|| format!("`cwd`: cannot enter {}", folder.display()))?;
    let (command, matches) = dap::command_line(configuration)?;
    let line = Line::of(&command, &matches);
    inputs::check(&line)?;
    let here: PathBuf = std::env::current_dir()?;
    feeder.put(&Route::of(&here).passed);
    feeder.put(&inputs::gather(&line, mirror));
    configuration["cwd"] = in_mirror(&here, mirror).to_string_lossy().into();
    Ok(line.words(site).iter().map(|it| it.to_string_lossy().into_owned()).collect())
}
