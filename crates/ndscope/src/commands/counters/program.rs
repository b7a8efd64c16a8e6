//! Counts launches in one run of a program: CUDA's as they are made, and OpenCL's afterwards, from
//! capsules, so that the program does not disturb them.

use super::cuda::Post;
use super::{Arguments, Measurer};
use crate::commands::capture::many::capture_beside;
use crate::terminal;
use anyhow::{Context, bail};
use ndscope_analysis::counters::Counters;
use ndscope_capsule::Capsule;
use ndscope_format::cuda::counters::Request;
use ndscope_launch::{Saved, Selection};
use ndscope_model::text::count;

pub fn count_launches(
    arguments: &Arguments,
    measurer: &mut Measurer<'_>,
) -> anyhow::Result<Counters> {
    let Arguments { choice, command, .. } = arguments;
    let (first, launches) = (choice.launch.unwrap_or(1), arguments.launches.unwrap_or(1));
    let last = first.saturating_add(launches - 1);
    let selection = Selection { skipped: first - 1, ..choice.selection(Some(last))? };
    let scratch = tempfile::Builder::new().prefix("ndscope-counters-").tempdir();
    let scratch = scratch.context("cannot make a folder for the launches; TMPDIR chooses where")?;
    let (kernel, wishes) = (selection.kernel.clone(), measurer.wanted.asked.clone().into());
    let request = Request { kernel, first, last, rank: selection.rank, wishes };
    let post = Post::open(std::path::absolute(scratch.path().join("cuda"))?, request)?;

    let is_enough =
        |captured: usize| choice.stop && captured as u64 + post.launches_so_far() >= launches;
    let folder = scratch.path().join("opencl");
    let (capsules, harvest, no_capsule) =
        capture_beside(&selection, post.folder(), command, &folder, &is_enough)?;

    let (mut counters, no_cuda) = post.collect(&measurer.wanted, &harvest.ending);
    for Saved { folder, manifest } in &capsules {
        let name = format!(
            "launch {} of {}",
            count(manifest.captured.as_ref().map_or(1, |it| it.launch)),
            manifest.kernel
        );
        if capsules.len() > 1 {
            terminal::say(&format!("counting {name}"));
        }
        match Capsule::open(folder).map_err(Into::into).and_then(|it| measurer.measure(&it)) {
            Ok(measured) => counters.launches.push(measured),
            Err(error) if capsules.len() == 1 && counters.launches.is_empty() => return Err(error),
            Err(error) => counters.troubles.push(format!("{name} was not counted: {error:#}")),
        }
        _ = std::fs::remove_dir_all(folder);
    }
    let failed = harvest.kernels.iter().filter(|it| !it.failures.is_empty());
    counters.troubles.extend(
        failed.map(|it| format!("{} could not be captured: {}", it.name, it.failures.join("\n"))),
    );

    if counters.launches.is_empty() {
        let troubles = Some(counters.troubles.join("\n")).filter(|it| !it.is_empty());
        let ending = Some(&harvest.ending).filter(|it| *it != "exit status 0");
        let ending = ending.map(|it| format!("\nthe program's end: {it}")).unwrap_or_default();
        match troubles.or(no_cuda) {
            Some(why) => bail!("nothing was counted: {why}{ending}"),
            None => bail!(no_capsule.unwrap_or_default()),
        }
    }
    counters.notes.extend(harvest.gaps);
    if harvest.ending != "exit status 0" && !choice.stop {
        counters.notes.push(format!("the program's end: {}", harvest.ending));
    }
    Ok(counters)
}
