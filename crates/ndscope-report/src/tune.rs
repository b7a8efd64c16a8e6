//! What tuning found, for a terminal: the verdict first.

use crate::Column::{Left, Right};
use crate::Page;
use crate::replay::flags;
use ndscope_analysis::tune::{
    Ending, Finalist, Gain, Progress, Reason, Setting, Tuning, Variant, Verdict,
};
use ndscope_model::text::{count, counted, duration, shell_line, sizes};
use std::path::Path;

#[derive(serde::Serialize)]
pub struct Report<'a> {
    pub kernel: &'a str,
    pub device: &'a str,
    pub platform: &'a str,
    /// The words of the command that replays the winner.
    pub replay: Vec<String>,
    #[serde(flatten)]
    pub tuning: &'a Tuning,
}

/// The first `said` notes are left out.
pub fn page(report: &Report<'_>, said: usize, styled: bool) -> String {
    let (tuning, mut page) = (report.tuning, Page::new(styled));
    page.heading(&format!("{}: {}", report.kernel, headline(tuning)));
    page.line(&format!("on {}, {}", report.device, effort(tuning)));
    let columns =
        [Left(""), Left("setting"), Right("median"), Right("speed-up"), Right("99% interval")];
    let row = |(place, Finalist { variant, time, gain }): (usize, &Finalist)| {
        let role = match place {
            _ if variant.is_captured => "captured",
            0 if tuning.verdict == Verdict::Faster => "winner",
            _ => "",
        };
        let [speedup, range] = gain.map(|it| [times(it.speedup), interval(it)]).unwrap_or_default();
        [role.into(), setting(variant, &tuning.captured), duration(time.median_ns), speedup, range]
    };
    page.table(columns, tuning.finalists.iter().enumerate().map(row), usize::MAX);
    dropped(&mut page, tuning);
    page.gap();
    tuning.notes.iter().skip(said).for_each(|note| page.message("note: ", note));
    page.gap();
    if tuning.verdict == Verdict::Faster {
        page.line("in the program:");
        changes(&tuning.winner, &tuning.captured)
            .iter()
            .for_each(|it| page.line(&format!("  {it}")));
        page.line(&format!("to run it: {}", shell_line(&report.replay)));
    }
    format!("{}\n", page.into_text().trim_end())
}

fn times(factor: f64) -> String {
    format!("{factor:.*} ×", if factor < 9.995 { 2 } else { 1 })
}

fn interval(Gain { interval: [low, high], .. }: Gain) -> String {
    format!("{low:.2} to {high:.2}")
}

fn headline(tuning: &Tuning) -> String {
    let why = match (tuning.verdict, tuning.gain) {
        (Verdict::Faster, Some(gain)) => {
            let (speedup, range) = (times(gain.speedup), interval(gain));
            return format!("the winner is {speedup} as fast as the captured setting ({range})");
        }
        (Verdict::Noise, _) => "the best variant's gain is noise",
        (Verdict::Slower, _) => "the other variants are slower",
        _ if !tuning.dropped.is_empty() => "no other variant worked",
        _ if tuning.ending == Ending::Complete => "it is the only variant; -D gives macros' values",
        _ => "no other variant was tried",
    };
    format!("keep the captured setting: {why}")
}

fn effort(tuning: &Tuning) -> String {
    let (tried, time) = (tuning.variants.len(), duration(tuning.elapsed_ns));
    let of = match tuning.space {
        Some(all) if all == tried => counted(all as u64, "variant"),
        Some(all) => format!("{} of {}", count(tried as u64), counted(all as u64, "variant")),
        None => format!("{} of a huge space", counted(tried as u64, "variant")),
    };
    let ending = match tuning.ending {
        Ending::Complete if tuning.space == Some(tried) => ", which is all",
        Ending::Complete => "; the others share a build that fails",
        Ending::Settled | Ending::Share => "; --budget searches longer",
        Ending::Budget => ", until the budget was spent",
        Ending::Interrupted => ", until it was interrupted",
    };
    format!("tried {of} in {time}{ending}")
}

fn group(variant: &Variant) -> String {
    variant.local.as_deref().map_or("the driver's choice".into(), sizes)
}

fn setting(variant: &Variant, captured: &Variant) -> String {
    let macros =
        variant.macros.iter().filter_map(|(name, it)| Some(format!("{name}={}", it.as_ref()?)));
    let macros = Vec::from_iter(macros).join(" ");
    let mut parts = Vec::from_iter((!macros.is_empty()).then_some(macros));
    if !variant.global.is_empty() {
        parts.push(format!("groups of {}", group(variant)));
        parts.extend(
            (variant.global != captured.global)
                .then(|| format!("global {}", sizes(&variant.global))),
        );
    }
    parts.join(", ")
}

fn dropped(page: &mut Page, tuning: &Tuning) {
    page.gap();
    for it in &tuning.dropped {
        let what = match it.reason {
            Reason::WrongOutput => "gave wrong output",
            Reason::DoesNotBuild => "did not build",
            Reason::CannotLaunch => "could not be launched",
            Reason::Crashed => "crashed",
            Reason::Hung => "hung, or took far too long",
            Reason::Excluded => "broke a constraint",
        };
        let (how_many, example) = (counted(it.count as u64, "variant"), &it.example);
        let message = example.failure.as_ref().map_or("", |it| &it.message);
        let example = setting(example, &tuning.captured);
        page.message("", &format!("{how_many} {what}, such as {example}\n{message}"));
    }
    if let Some(it) = tuning.rounding {
        let (how_many, flags) = (counted(it.variants as u64, "variant"), flags(it.tolerance));
        page.line(&format!(
            "{how_many} may be wrong only by rounding, and would pass with {flags}"
        ));
    } else if tuning.verdict == Verdict::Unrivalled && !tuning.dropped.is_empty() {
        page.line("where the sizes must follow a macro, say how, with --local and --global");
    }
}

fn changes(winner: &Variant, captured: &Variant) -> Vec<String> {
    let mut changes = Vec::new();
    let mut change = |what: &str, new: String, old: String| {
        changes.extend((new != old).then(|| format!("{what} {new}, in place of {old}")));
    };
    let defines = winner.setting.iter().flat_map(|it| &it.defines);
    for (name, value) in defines {
        let old = captured.macros.iter().find(|it| it.0 == *name).and_then(|it| it.1.clone());
        change(&format!("define {name} as"), value.clone(), old.unwrap_or("its default".into()));
    }
    change("launch in groups of", group(winner), group(captured));
    change("launch with a global size of", sizes(&winner.global), sizes(&captured.global));
    for ((name, new), (_, old)) in winner.local_bytes.iter().zip(&captured.local_bytes) {
        change(&format!("give {name}"), counted(*new, "byte"), counted(*old, "byte"));
    }
    changes
}

/// `flags` are those that both commands take.
pub fn replay_command(capsule: &Path, tuning: &Tuning, flags: &[String]) -> Vec<String> {
    let settings = tuning.winner.setting.as_ref().zip(tuning.captured.setting.as_ref());
    replay_words(capsule, settings, flags)
}

/// What is left of a search whose device is gone. `settings` are the fastest and the captured one.
pub fn last_word(
    capsule: &Path,
    ns: u64,
    settings: (&Setting, &Setting),
    flags: &[String],
) -> String {
    let words = replay_words(capsule, Some(settings), flags);
    format!(
        "the fastest variant with the right output took {}, which could not be measured again\n\
         to run it: {}",
        duration(ns),
        shell_line(&words)
    )
}

fn replay_words(
    capsule: &Path,
    settings: Option<(&Setting, &Setting)>,
    flags: &[String],
) -> Vec<String> {
    let mut words = vec!["ndscope".into(), "replay".into(), capsule.display().to_string()];
    let Some((winner, captured)) = settings else { return words };
    let mut add = |flag: &str, value: String| words.extend([flag.to_owned(), value]);
    let typed = |it: &[u64]| sizes(it).replace('×', "x");
    winner.defines.iter().for_each(|(name, value)| add("-D", format!("{name}={value}")));
    if winner.local != captured.local {
        add("--local", winner.local.as_deref().map_or("auto".into(), typed));
    }
    if winner.global != captured.global {
        add("--global", typed(&winner.global));
    }
    for (index, bytes) in winner.local_bytes.iter().filter(|it| !captured.local_bytes.contains(it))
    {
        add("--local-bytes", format!("{index}={bytes}"));
    }
    [&words, flags].concat()
}

pub fn progress(Progress { tried, of, best_ns, is_in_final }: Progress, now_ns: u64) -> String {
    let of = of.map_or(String::new(), |all| format!(" of {}", count(all as u64)));
    let doing = if is_in_final { "measuring the best again" } else { "Ctrl-C gives the best" };
    let (tried, seconds) = (count(tried as u64), now_ns / 1_000_000_000);
    format!("{seconds} s · tried {tried}{of} · best {} · {doing}", duration(best_ns))
}
