//! The commands that flags give. As in gdb, `-x` and `--ex` keep their order among each other.

use anyhow::{Context, ensure};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint, value_parser};
use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

const FILE: &str = "script";
const LINE: &str = "ex";
const BATCH: &str = "batch";

pub struct Opening {
    /// Each with its flag.
    values: Vec<(&'static str, OsString)>,
    pub is_batch: bool,
}

impl Opening {
    pub fn scripts(&self) -> anyhow::Result<Vec<Box<dyn BufRead>>> {
        let open = |(flag, value): &(&str, OsString)| -> anyhow::Result<Box<dyn BufRead>> {
            if *flag == LINE {
                return Ok(Box::new(Cursor::new(value.clone().into_vec())));
            }
            let path = Path::new(value);
            ensure!(!path.is_dir(), "{} is a folder, and -x takes a file", path.display());
            let file =
                File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
            Ok(Box::new(BufReader::new(file)))
        };
        self.values.iter().map(open).collect()
    }
}

impl clap::FromArgMatches for Opening {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut all = Vec::new();
        for flag in [FILE, LINE] {
            let values = matches.get_many::<OsString>(flag).into_iter().flatten();
            let indices = matches.indices_of(flag).into_iter().flatten();
            all.extend(indices.zip(values.map(|value| (flag, value.clone()))));
        }
        all.sort();
        Ok(Self {
            values: all.into_iter().map(|it| it.1).collect(),
            is_batch: matches.get_flag(BATCH),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl clap::Args for Opening {
    fn augment_args(command: Command) -> Command {
        let many =
            |id| Arg::new(id).action(ArgAction::Append).value_parser(value_parser!(OsString));
        let file = many(FILE).short('x').value_name("FILE").value_hint(ValueHint::FilePath);
        let line = many(LINE).long(LINE).value_name("COMMAND");
        let batch = Arg::new(BATCH).long(BATCH).action(ArgAction::SetTrue);
        command
            .arg(file.help("First obey the commands in this file; may be repeated"))
            .arg(line.help("First obey this command; may be repeated"))
            .arg(batch.help("End after -x and --ex, and read no commands from stdin"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
