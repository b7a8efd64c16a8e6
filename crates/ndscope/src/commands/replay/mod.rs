mod edits;
mod session;
mod timing;
mod watch;

use crate::replaying::Flags;
use crate::terminal::{self, DONE, FINDING};
use crate::values::{self, Sizes, sizes};
use clap::ValueHint;
use ndscope_analysis::replay::Replay;
use ndscope_capsule::Edits;
use session::Session;
use std::path::PathBuf;

const MAX_REPEATS: u64 = 10_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// A capsule's folder, or its capsule.json
    #[arg(value_hint = ValueHint::AnyPath)]
    capsule: PathBuf,
    #[command(flatten)]
    flags: Flags,
    /// Set a macro, in place of the capsule's value; may be repeated
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    defines: Vec<String>,
    /// Another global size, such as 1024x768
    #[arg(long, value_name = "SIZES", value_parser = sizes)]
    global: Option<Sizes>,
    /// Another group size, such as 16x16, or auto for the driver's choice
    #[arg(long, value_name = "SIZES", value_parser = group_sizes)]
    local: Option<Sizes>,
    /// Another size for a __local argument, by its name or its index from 0; may be repeated
    #[arg(long, value_name = "ARGUMENT=BYTES", value_parser = local_bytes)]
    local_bytes: Vec<(String, u64)>,
    /// How many launches to time [default: as many as fit half a second, from 6 to 1000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_REPEATS))]
    repeats: Option<u64>,
    /// Replay again whenever a source or the capsule is saved
    #[arg(long)]
    watch: bool,
    /// Write each argument's memory, before and after, as .npy files
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    save: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn group_sizes(text: &str) -> Result<Sizes, String> {
    if text == "auto" { Ok(Sizes(Vec::new())) } else { sizes(text) }
}

fn local_bytes(text: &str) -> Result<(String, u64), String> {
    let (argument, bytes) = text.split_once('=').ok_or("give it as in tile=4096")?;
    Ok((argument.to_owned(), values::size(bytes)?))
}

impl Arguments {
    fn edits(&self) -> Edits {
        let defines = self.defines.iter().map(|it| it.split_once('=').unwrap_or((it, "1")));
        let defines = defines.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Edits { defines, ..self.flags.edits() }
    }

    fn print(&self, replay: &Replay) -> anyhow::Result<()> {
        if self.json {
            return terminal::print_json(replay);
        }
        terminal::print(&ndscope_report::replay::page(
            replay,
            terminal::is_styled(&std::io::stdout()),
        ))
    }
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let mut session = Session::open(arguments)?;
    if arguments.watch {
        return watch::watch(arguments, session);
    }
    let replay = session.replay()?;
    arguments.print(&replay)?;
    Ok(if replay.is_finding() { FINDING } else { DONE })
}
