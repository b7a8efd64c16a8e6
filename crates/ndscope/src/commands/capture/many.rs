//! Captures many launches in one run of the program.

use super::signature::Signature;
use super::{Setting, captured_from, deputy, missing, summarize};
use anyhow::anyhow;
use ndscope_launch::{
    Capture, CaptureOptions, Deputy, Harvest, Harvester, Saved, Selection, Wanted, with_deputy,
};
use ndscope_model::text::{count, counted};
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

const PERIOD: Duration = Duration::from_millis(2);

/// Runs `command` to its end, and saves the selected launches as capsules in `folder`, which must
/// be new or empty. The error of a program that launched none of them says why.
///
/// `on_capsule` gets each on this thread, mostly while the program still runs, and may delete it or
/// start child processes. The program waits if it falls behind, and gets SIGTERM if it fails. The
/// capsule of a launch that crashed or hung comes last, and has its inputs only. No compiler has
/// been asked for the arguments' names and types.
pub fn capture_many(
    selection: &Selection,
    command: &[OsString],
    folder: &Path,
    on_capsule: impl FnMut(Saved) -> anyhow::Result<()>,
) -> anyhow::Result<Harvest> {
    harvest(selection, &Setting::default(), command, folder, |_| (), on_capsule, &|| false)
        .and_then(found)
}

/// As [`capture_many`], with names and types, which take two builds of each distinct kernel.
pub fn capture_labelled(
    selection: &Selection,
    setting: &Setting,
    command: &[OsString],
    folder: &Path,
    on_capsule: impl FnMut(Saved) -> anyhow::Result<()>,
) -> anyhow::Result<Harvest> {
    let mut known = HashMap::new();
    let label = |capture: &mut Capture| {
        let signature: &mut Option<Signature> = known.entry(capture.identity()).or_default();
        *signature = signature.take().or_else(|| Signature::of(capture, setting.ignore_pointers));
        signature.iter().for_each(|it| it.apply(capture));
    };
    harvest(selection, setting, command, folder, label, on_capsule, &|| false).and_then(found)
}

/// As [`capture_many`], while CUDA's launches are counted through the folder `counters`. The
/// program is ended once `is_enough` says so of the number of capsules. If there is none, the text
/// says why.
pub fn capture_beside(
    selection: &Selection,
    counters: &Path,
    command: &[OsString],
    folder: &Path,
    is_enough: &dyn Fn(usize) -> bool,
) -> anyhow::Result<(Vec<Saved>, Harvest, Option<String>)> {
    let setting = Setting { counters: Some(counters.to_owned()), ..Setting::default() };
    let capsules = RefCell::new(Vec::new());
    let keep = |saved| {
        capsules.borrow_mut().push(saved);
        Ok(())
    };
    let (harvest, why_none) = harvest(selection, &setting, command, folder, |_| (), keep, &|| {
        is_enough(capsules.borrow().len())
    })?;
    Ok((capsules.take(), harvest, why_none))
}

fn found((harvest, why_none): (Harvest, Option<String>)) -> anyhow::Result<Harvest> {
    why_none.map_or(Ok(harvest), |why| Err(anyhow!(why)))
}

/// With why no launch was selected, if none was.
fn harvest(
    selection: &Selection,
    setting: &Setting,
    command: &[OsString],
    folder: &Path,
    mut amend: impl FnMut(&mut Capture),
    mut on_capsule: impl FnMut(Saved) -> anyhow::Result<()>,
    is_enough: &dyn Fn() -> bool,
) -> anyhow::Result<(Harvest, Option<String>)> {
    let options = CaptureOptions {
        replace: false,
        ignore_pointers: setting.ignore_pointers,
        source_dirs: selection.source_dirs.clone(),
        captured: captured_from(command),
    };
    let mut harvester = Harvester::prepare(folder, options)?;
    let recording = harvester.recording();
    let mut keep = |harvester: &mut Harvester, mut capture: Capture, ending: Option<&str>| {
        capture.look(ending);
        amend(&mut capture);
        harvester.keep(capture).map_or(Ok(()), &mut on_capsule)
    };
    // It owns the harvester, so that an error lets the program go before that is waited for.
    let work = |deputy: &Deputy| {
        while !deputy.has_ended() {
            match harvester.take_finished() {
                Some(capture) => keep(&mut harvester, capture, None)?,
                None if is_enough() => _ = (deputy.interrupt(), std::thread::sleep(PERIOD)),
                None => std::thread::sleep(PERIOD),
            }
        }
        anyhow::Ok(harvester)
    };
    let mut harvester =
        with_deputy(deputy::command(selection, setting, command, &recording, false), work)??;

    let report = deputy::report(&recording)?;
    let uncounted = report.as_ref().map(|it| it.uncounted);
    let summary = summarize(&recording, report.map(|it| it.run)).map(|it| it.0);
    let ending = |launched_by| {
        summary
            .as_ref()
            .map_or(missing::UNKNOWN_ENDING.into(), |it| missing::ending(it, launched_by))
    };
    while let Some(capture) = harvester.take_left() {
        let ending = ending(capture.launched_by());
        keep(&mut harvester, capture, Some(&ending))?;
    }
    let (kernels, ending) = (harvester.tallies(selection), ending(None));
    let why_none = kernels.iter().all(|it| it.wanted == 0).then(|| {
        if let Some(most) = kernels.iter().map(|it| it.launches).max() {
            let (first, name) = (count(selection.skipped + 1), selection.kernel.as_deref().unwrap_or("any kernel"));
            return format!("there is no launch {first} of {name}: the program made {} at most\n--launch counts from 1", count(most));
        }
        let wanted = Wanted { kernel: selection.kernel.clone(), launch: 1, skipped: 0, rank: selection.rank };
        match &summary {
            Ok(summary) => missing::explain(summary, &wanted, harvester.rejection(), &ending),
            Err(error) => format!("{error:#}"),
        }
    });
    let mut gaps = summary.as_ref().map(missing::gaps).unwrap_or_default();
    let advice = "check that the capsules' disk has room";
    match uncounted {
        Some(0) => {}
        Some(lost) => {
            gaps.push(format!("{} could not be counted; {advice}", counted(lost, "launch")))
        }
        None => gaps.push(format!("the recording's end is unknown; {advice}")),
    }
    let was_interrupted = summary.is_ok_and(|it| missing::was_interrupted(&it));
    Ok((Harvest { kernels, ending, was_interrupted, gaps }, why_none))
}
