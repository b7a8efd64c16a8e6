use crate::output::Folder;
use crate::terminal;
use anyhow::Context;
use clap::ValueHint;
use ndscope_launch::{numbered_names, remove_replaced, replaced_files};
use ndscope_model::text::{counted, shell_word};
use ndscope_trace::Error;
use ndscope_trace::logs::{Done, INDEX_NAME, Import, ROWS_NAME};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const MAX_EMPTY_LOGS: usize = 5;

#[derive(clap::Args)]
#[command(
    after_help = "summary, report, query, export and diff also take one log in place of a trace."
)]
pub struct Arguments {
    /// Logs of NVIDIA's command-line profiler, nvprof, CodeXL or cliloader; - is stdin
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// The trace's folder [default: NAME.ndscope after the first file, or NAME-2.ndscope and so on]
    #[arg(short, long, value_name = "TRACE", value_hint = ValueHint::DirPath)]
    output: Option<PathBuf>,
    /// Replace the trace that is in that folder
    #[arg(long, requires = "output")]
    force: bool,
    /// Count every log as a run of its own, even if it has the launches of another
    #[arg(long)]
    apart: bool,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let folder = arguments.output.clone().unwrap_or_else(|| free_name(&arguments.files[0]));
    let replaced = replaced_files(&folder, arguments.force)?;
    let cannot_write = || format!("cannot write {}", folder.display());
    folder.parent().map_or(Ok(()), std::fs::create_dir_all).with_context(cannot_write)?;

    // A fault of a log is not one of writing, and has its own message.
    let mut outcome = None;
    let written =
        Folder(&folder).write(|create| match outcome.insert(read(arguments, create(ROWS_NAME)?)) {
            Ok(done) => create(INDEX_NAME)?.write_all(&done.index()?),
            Err(_) => Err(io::ErrorKind::InvalidData.into()),
        });
    let done = match outcome.transpose() {
        Err(Error::RowsUnwritable(cause)) => return Err(cause).with_context(cannot_write),
        done => done?,
    };
    written?;
    // Only now is the old trace given up.
    let is_new = |path: &PathBuf| [INDEX_NAME, ROWS_NAME].iter().any(|name| path.ends_with(name));
    remove_replaced(replaced.into_iter().filter(|it| !is_new(it))).with_context(cannot_write)?;
    done.into_iter().for_each(|done| tell(&done, &folder));
    Ok(terminal::DONE)
}

fn free_name(first: &Path) -> PathBuf {
    let stem = first.file_stem().filter(|it| *it != "-").unwrap_or("import".as_ref());
    let mut names = numbered_names(stem, "ndscope");
    names.find(|path| path.symlink_metadata().is_err()).expect("the names do not end")
}

fn read(arguments: &Arguments, rows: File) -> Result<Done, Error> {
    let mut import = Import::new(rows);
    arguments.files.iter().try_for_each(|path| import.add_file(path))?;
    import.finish(!arguments.apart)
}

fn tell(done: &Done, folder: &Path) {
    let (about, trace) = (done.about(), shell_word(&folder.to_string_lossy()));
    about.notes.iter().for_each(|note| terminal::say(&format!("note: {}", note.message)));
    for log in about.logs.iter().filter(|log| log.rows == 0).take(MAX_EMPTY_LOGS) {
        terminal::say(&format!("note: {}: the log has a header, and no rows", log.place()));
    }
    let runs = if done.runs() > 1 {
        format!(", as {}", counted(done.runs() as u64, "run"))
    } else {
        String::new()
    };
    terminal::say(&format!(
        "wrote {trace}: {}{runs}\nnext: ndscope summary {trace}",
        ndscope_report::logs(&about.logs)
    ));
}
