mod rig;

use crate::replaying::{Flags, name_arguments, words};
use crate::subject::Subject;
use crate::terminal::{self, DONE};
use crate::values;
use anyhow::{anyhow, bail};
use ndscope_analysis::tune::{self, Effort, Facts, MacroFacts, Request, Space, Survey};
use ndscope_capsule::{Capsule, macro_value, prepare};
use ndscope_report::tune::{Report, last_word, page};
use rig::Device;

#[derive(clap::Args)]
#[command(
    after_help = "Expressions have C's operators, and min, max, ceil_div, round_up and sizeof. \
    They can use macros, integer\narguments, the captured global size gx, gy, gz, the variant's \
    group size lx, ly, lz, and the captured one lx0, ly0, lz0.\n\n\
    ndscope tune CAPSULE -D 'TILE=8..64*2' -D WPT=1,2,4 --local TILE,TILE/WPT --global gx,gy/WPT",
    mut_arg("timeout", |it| it.help(
        "Take a variant to hang after this time [default: 1, plus 10 times the captured setting's]"
    ))
)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// A macro's values, such as TILE=8,16,32, N=1..8, N=8..64+8, N=8..256*2 or T=float,half
    #[arg(short = 'D', value_name = "NAME=VALUES")]
    macros: Vec<String>,
    /// Try only variants for which this is true, such as 'TILE % WPT == 0'; may be repeated
    #[arg(long = "where", value_name = "EXPRESSION", allow_hyphen_values = true)]
    constraints: Vec<String>,
    /// The group size, such as TILE,TILE/WPT; or captured, or auto [default: search all]
    #[arg(long, value_name = "EXPRESSIONS")]
    local: Option<String>,
    /// The global size, such as gx,gy/WPT [default: the captured one]
    #[arg(long, value_name = "EXPRESSIONS")]
    global: Option<String>,
    /// A __local argument's size, such as 'scratch=lx*4' [default: it grows with the group]
    #[arg(long, value_name = "ARGUMENT=EXPRESSION")]
    local_bytes: Vec<String>,
    /// Search for this long, or until every variant is tried [default: until it no longer pays]
    #[arg(long, value_name = "SECS", value_parser = values::positive_seconds)]
    budget: Option<u64>,
    /// Try every variant
    #[arg(long, conflicts_with = "budget")]
    exhaustive: bool,
    /// For the search's random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Expect what the captured setting gives now, in place of the capsule's output
    #[arg(long)]
    own_output: bool,
    #[command(flatten)]
    flags: Flags,
    /// Print JSON, with every variant
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    // Before a capture, which may take long. Expressions can be read only beside the launch.
    tune::check_macros(&arguments.macros).map_err(|why| anyhow!(why))?;
    let path = &arguments.subject.capsule()?;
    let capsule = Capsule::open(path)?;
    let mut device = Device::open(&capsule, &arguments.flags)?;
    let mut space = space(&capsule, &device, arguments)?;
    let survey = Survey::of(&space, arguments.exhaustive).map_err(|why| anyhow!(why))?;
    // Said now, so that nobody waits for a search with a misspelt macro.
    space.notes.iter().for_each(|note| terminal::say(note));
    let said = space.notes.len();
    let captured_ns = device.prove(&space.captured, arguments.own_output, &mut space.notes)?;

    crate::interrupt::catch("measuring the best so far");
    let Arguments { exhaustive, budget, seed, .. } = *arguments;
    let effort = Effort { is_exhaustive: exhaustive, budget_ns: budget, seed };
    let tuning = tune::tune(&mut device, &space, &survey, effort, captured_ns);
    let (fastest, flags) = (device.fastest.take(), shared_flags(arguments));
    let target = device.close().map_err(|lost| match &fastest {
        Some((ns, it)) => {
            anyhow!("{lost}\n{}", last_word(path, *ns, (it, &space.captured), &flags))
        }
        None => lost,
    })?;
    let tuning = tuning.map_err(|failure| anyhow!(rig::captured_fails(&failure, true)))?;
    let report = Report {
        kernel: &capsule.manifest.kernel,
        device: &target.device.name,
        platform: &target.platform,
        replay: ndscope_report::tune::replay_command(path, &tuning, &flags),
        tuning: &tuning,
    };
    if arguments.json {
        terminal::print_json(&report)?;
    } else {
        terminal::print(&page(&report, said, terminal::is_styled(&std::io::stdout())))?;
    }
    Ok(DONE)
}

fn space(capsule: &Capsule, device: &Device<'_>, arguments: &Arguments) -> anyhow::Result<Space> {
    let Capsule { folder, manifest, .. } = capsule;
    let recipe = prepare(folder, manifest, &arguments.flags.edits())?.recipe;
    let words = words(recipe.clone(), &manifest.kernel);
    if words.is_empty() && !arguments.macros.is_empty() {
        bail!(
            "-D needs source, and the capsule holds its kernel compiled\n\
             give the source with --source, or leave -D out to tune the group size"
        );
    }
    let macros = &|name: &str| MacroFacts {
        is_mentioned: words.iter().any(|word| word == name),
        value: macro_value(&recipe, &manifest.kernel, name),
    };
    let request = Request {
        macros: arguments.macros.clone(),
        constraints: arguments.constraints.clone(),
        local: arguments.local.clone(),
        global: arguments.global.clone(),
        local_bytes: arguments.local_bytes.clone(),
    };
    let (required_group, mut manifest) = (device.plain.required_group, manifest.clone());
    name_arguments(&mut manifest, &device.plain);
    let required = required_group.map(|it| it[..manifest.global.len()].to_vec());
    manifest.local = manifest.local.or(required);
    let facts = Facts { manifest: &manifest, device: device.limits(), required_group, macros };
    Space::new(&request, &facts).map_err(|why| anyhow!(why))
}

/// What `replay` needs to build and compare as this command does.
fn shared_flags(arguments: &Arguments) -> Vec<String> {
    let Flags { device, source, folders, options, .. } = &arguments.flags;
    let paths = source.iter().map(|it| ("--source", it)).chain(folders.iter().map(|it| ("-I", it)));
    let sources = paths.map(|(flag, it)| (flag, it.display().to_string()));
    let device = device.iter().map(|it| ("--device", it.clone()));
    let pairs = device.chain(sources).chain(options.iter().map(|it| ("--options", it.clone())));
    let tolerance = ndscope_report::replay::flags(arguments.flags.tolerance());
    let words = pairs.flat_map(|(flag, value)| [flag.to_owned(), value]);
    words.chain(tolerance.split_whitespace().map(str::to_owned)).collect()
}
