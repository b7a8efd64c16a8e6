//! Why a breakpoint does not hit.

use super::Debugger;
use super::breakpoints::Point;
use super::sources::{has_text, is_named};
use crate::launches::Finish;
use crate::{Error, Location, Trigger};
use ndscope_kernel::debug::{Landing, Trouble};
use ndscope_model::kernel::SourceFile;
use ndscope_model::text::counted;

const CACHES: &str = "if the program keeps a cache of binaries, turn that off or empty it: PYOPENCL_NO_CACHE=1 \
    for pyopencl, OPENCV_OPENCL_CACHE_ENABLE=0 for OpenCV; or give the source with --source";

/// A kernel that was launched, and cannot be debugged.
#[derive(PartialEq)]
pub struct Lost {
    pub kernel: String,
    /// `None` if it has no source.
    pub why: Option<String>,
}

impl Lost {
    /// Fails on what would fail for every kernel.
    pub fn of(kernel: String, trouble: Trouble) -> Result<Self, Error> {
        use ndscope_kernel::Error::{NoLibclang, NoSource};
        match trouble {
            Trouble::Failed(NoSource) => Ok(Self { kernel, why: None }),
            Trouble::Failed(NoLibclang(_)) | Trouble::Interrupted { .. } => Err(trouble.into()),
            _ => Ok(Self { kernel, why: Some(Error::from(trouble).to_string()) }),
        }
    }

    pub fn is_binary(&self) -> bool {
        self.why.is_none()
    }

    pub fn explain(&self) -> String {
        match &self.why {
            Some(why) => format!("`{}` cannot be debugged: {why}", self.kernel),
            None => format!(
                "the program of `{}` was built from a binary, so it has no source\n{CACHES}",
                self.kernel
            ),
        }
    }
}

fn has_word(file: &SourceFile, word: &str) -> bool {
    let mut words =
        file.lines.iter().flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'));
    words.any(|it| it == word)
}

impl Debugger {
    /// Gives whether it is news.
    pub(super) fn lose(&mut self, lost: Lost) -> bool {
        let is_new = !self.lost.contains(&lost);
        self.lost.extend(is_new.then_some(lost));
        self.restate();
        is_new
    }

    /// For a location that has landed in no kernel. `None` while a later launch may tell more.
    pub(super) fn why_idle(&self, location: &Location, finish: Option<&Finish>) -> Option<String> {
        let are_all_known = self
            .previews
            .as_ref()
            .is_some_and(|it| !it.is_empty() || !self.lost.is_empty() && self.run.is_none());
        let landings = Vec::from_iter(
            self.kernels.iter().filter_map(|it| it.landing(&self.sources, location)),
        );
        let is_final = finish.is_some() || are_all_known;
        if let Location::Function(name) = location
            && let Some(lost) = self.lost.iter().find(|it| it.kernel == *name)
        {
            return Some(lost.explain());
        }
        let is_sure = is_final || !matches!(location, Location::Line { file: None, .. });
        let reason = |landing: &Landing| match (landing, location) {
            (Landing::Unreached(name), _) if is_final => Some((0, self.never_launched(name))),
            (Landing::CompiledOut(directive, at), Location::Line { line, .. }) if is_sure => {
                Some((1, format!("line {line} is compiled out by `{directive}` on line {at}")))
            }
            (Landing::Nothing, Location::Line { line, .. }) if is_sure => {
                Some((2, format!("there is no code on line {line} or after it")))
            }
            _ => None,
        };
        match (landings.iter().filter_map(reason).min(), &self.setting.selection) {
            (None | Some((0, _)), Some(flags)) if is_final => {
                Some(format!("it is in none of the launches that `{flags}` selects"))
            }
            (Some((_, why)), _) => Some(why),
            (None, _) => {
                is_final.then(|| self.why_unseen(location, finish.unwrap_or(&Finish::default())))
            }
        }
    }

    fn launched(&self) -> String {
        let all = self.kernels.iter().map(|it| it.functions[0].name.as_str());
        let names = std::collections::BTreeSet::from_iter(
            all.chain(self.lost.iter().map(|it| it.kernel.as_str())),
        );
        let more = if names.len() > 8 { ", …" } else { "" };
        match Vec::from_iter(names.into_iter().take(8)).join(", ") {
            names if names.is_empty() => "no kernel was launched".into(),
            names => format!("launched: {names}{more}"),
        }
    }

    fn never_launched(&self, name: &str) -> String {
        if let Some(lost) = self.lost.iter().find(|it| it.kernel == name) {
            return lost.explain();
        }
        let mut all = self.kernels.iter().flat_map(|it| &it.functions);
        match all.any(|it| it.name == name && !it.is_kernel) {
            true => {
                format!("a kernel that calls `{name}` was never launched ({})", self.launched())
            }
            false => format!("the kernel `{name}` was never launched ({})", self.launched()),
        }
    }

    /// For a file or a function that no launched kernel has.
    fn why_unseen(&self, location: &Location, finish: &Finish) -> String {
        let mut built = finish.programs.iter().flat_map(|it| &it.files);
        let (what, was_built) = match location {
            Location::Function(name) => (format!("`{name}`"), built.any(|it| has_word(it, name))),
            Location::Line { file: Some(file), .. } => (
                file.clone(),
                built.any(|it| is_named(&it.name, file) || has_text(file, &it.lines)),
            ),
            Location::Line { file: None, line } => (format!("line {line}"), built.next().is_some()),
        };
        let has_binary = finish.programs.iter().any(|it| it.files.is_empty());
        match (self.lost.iter().min_by_key(|it| it.is_binary() == was_built), &finish.silence) {
            (Some(lost), _) if was_built != lost.is_binary() || !was_built => {
                format!("{what} is in no kernel that could be read; {}", lost.explain())
            }
            _ if was_built => format!(
                "the program with {what} was built, but its kernel was never launched ({})",
                self.launched()
            ),
            _ if has_binary => format!(
                "{what} is in no program's source, and a program was built from a binary\n{CACHES}"
            ),
            (_, Some(_)) => format!("{what} is in no program, since none was built"),
            _ => format!(
                "{what} is in no program; the launched kernels' files are {}",
                self.sources.listed()
            ),
        }
    }

    /// At the end of a run.
    pub(super) fn why_unhit(&self, point: &Point, finish: &Finish) -> Option<String> {
        let Trigger::At(location) = &point.public.wish.trigger else { return None };
        let launches = counted(point.launches, "launch");
        let who = match self.pin {
            Some([x, y, z]) => format!("by work-item ({x}, {y}, {z})"),
            None => "by any work-item".into(),
        };
        let is_late = self.run.as_ref().is_some_and(|it| point.public.id > it.last_point);
        let has_landed =
            self.kernels.iter().any(|it| it.has_code_for(&self.sources, &point.public.wish));
        let failure = self.lost.iter().find(|lost| {
            let mut kernels = self.kernels.iter().filter(|it| it.functions[0].name == lost.kernel);
            kernels.any(|it| it.has_code_for(&self.sources, &point.public.wish))
        });
        let since = String::from(if is_late { ", after it was set" } else { "" })
            + if failure.is_some() { "; other launches could not be debugged" } else { "" };
        Some(
            match (
                point.faults.iter().find_map(|it| it.1.clone()),
                failure,
                &point.public.wish.condition,
            ) {
                _ if !has_landed => return self.why_idle(location, Some(finish)),
                (Some(fault), _, _) => fault,
                (_, Some(lost), _) if point.launches == 0 => lost.explain(),
                _ if point.launches == 0 && self.pin.is_some() => {
                    format!("no launch of its kernel has a {}", &who["by ".len()..])
                }
                _ if point.launches == 0 => format!("its kernel was never launched{since}"),
                (_, _, Some(condition)) => format!(
                    "the line was never reached with `{condition}` true, {who} in {launches}{since}"
                ),
                _ => format!("the line was never reached {who} in {launches}{since}"),
            },
        )
    }
}
