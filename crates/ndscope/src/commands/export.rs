use crate::output::{self, Folder, Output, Tree};
use crate::picking::Picks;
use crate::reading::Reading;
use crate::terminal;
use anyhow::{bail, ensure};
use clap::ValueHint;
use clap::builder::{PossibleValue, PossibleValuesParser};
use ndscope_report::export::nvidia::{self, Form, Omitted};
use ndscope_report::export::parquet::{marks, parts::Dataset};
use ndscope_report::export::tables::{TABLES, Table};
use ndscope_report::export::{CreateFile, chrome, csv, parquet, perfetto, sqlite};
use std::io;
use std::path::{Path, PathBuf};

/// What a single CSV file holds, unless another table is asked for.
const USUAL_TABLE: &str = "commands";

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that `ndscope run` wrote
    #[arg(value_hint = ValueHint::DirPath)]
    trace: PathBuf,
    /// The format to write
    #[arg(long, value_name = "FORMAT")]
    to: Format,
    /// The file or folder to write; - is stdout
    #[arg(short, long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    output: PathBuf,
    /// Write only these tables
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', value_parser = table_names())]
    table: Vec<String>,
    /// For a folder of Parquet [default: partitioned if each rank had its own `ndscope run`]
    #[arg(long)]
    layout: Option<Layout>,
    #[command(flatten)]
    picks: Picks,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Layout {
    /// A file for each table
    Flat,
    /// A folder for each table, with host=NAME/rank=N in it; each node can write its own part
    Partitioned,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A timeline for ui.perfetto.dev
    Perfetto,
    /// A timeline in Chrome's JSON
    Chrome,
    /// A database with the tables of `ndscope query`
    Sqlite,
    /// A folder with a file for each table; for a job, also for each host and rank
    Parquet,
    /// A folder with a file for each table; to FILE.csv or -, the table of commands
    Csv,
    /// The CSV of NVIDIA's command-line profiler
    NvidiaCsv,
    /// Its other form, with key=[ value ]
    NvidiaLog,
}

fn table_names() -> PossibleValuesParser {
    PossibleValuesParser::new(TABLES.map(|table| PossibleValue::new(table.name)))
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let (path, named) = (arguments.output.as_path(), arguments.table.as_slice());
    let is_partitioned = arguments.layout == Some(Layout::Partitioned);
    ensure!(
        !is_partitioned || matches!(arguments.to, Format::Parquet) && !output::is_stream(path),
        "--layout partitioned is for --to parquet, with a folder to write"
    );
    let mut reading = Reading::open(&arguments.trace, &arguments.picks)?;
    let is_job = reading.trace.info.runs.iter().any(|run| run.rank.is_some());
    output::ensure_outside(path, &arguments.trace)?;
    let source = &mut reading;
    match arguments.to {
        Format::Perfetto | Format::Chrome if !named.is_empty() => {
            bail!("a timeline has no tables; --table is for sqlite, parquet and csv")
        }
        Format::NvidiaCsv | Format::NvidiaLog if !named.is_empty() => {
            bail!("a log has no tables; --table is for sqlite, parquet and csv")
        }
        Format::NvidiaCsv => old_logs(source, Form::Csv, path)?,
        Format::NvidiaLog => old_logs(source, Form::Pairs, path)?,
        Format::Perfetto => binary(path)?.write(|file| perfetto::write(source, file))?,
        Format::Chrome => Output::create(path)?.write(|file| chrome::write(source, file))?,
        Format::Sqlite => {
            binary(path)?.write_by_name(|file| sqlite::write(source, &tables(named), file))?;
        }
        Format::Parquet if is_partitioned => partitions(source, &tables(named), path)?,
        // Other tools also name a folder of Parquet files NAME.parquet.
        Format::Parquet
            if output::is_stream(path) || named.len() == 1 && is_file(path, "parquet") =>
        {
            one_table(binary(path)?, &tables(named), |it, to| parquet::write(source, it, to))?;
        }
        Format::Parquet if is_job && arguments.layout.is_none() => {
            partitions(source, &tables(named), path)?;
        }
        Format::Parquet => {
            ensure_layout(path, &tables(named), Layout::Flat)?;
            Folder(path).write(|to| parquet::write(source, &tables(named), to))?;
        }
        Format::Csv if output::is_stream(path) || is_file(path, "csv") => {
            let table =
                if named.is_empty() { tables(&[USUAL_TABLE.into()]) } else { tables(named) };
            one_table(Output::create(path)?, &table, |it, to| csv::write(source, it, to))?;
            if named.is_empty() {
                terminal::say(&format!(
                    "wrote the table `{USUAL_TABLE}`; --table chooses another, a folder gets all"
                ));
            }
        }
        Format::Csv => Folder(path).write(|to| csv::write(source, &tables(named), to))?,
    }
    reading.warn();
    Ok(terminal::DONE)
}

fn partitions(source: &mut Reading, tables: &[&'static Table], path: &Path) -> anyhow::Result<()> {
    ensure_layout(path, tables, Layout::Partitioned)?;
    let ours = source.job_marks.clone();
    let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
    let found: Vec<_> = entries.filter_map(|it| marks::of_name(it.file_name().to_str()?)).collect();
    ensure!(
        found.is_empty() || found.iter().any(|mark| ours.iter().any(|it| it.may_be(mark))),
        "{} holds parts of another job or another time, and readers would mix the two\n\
         remove it, or give -o another folder; if they are one job, export what `ndscope merge` gives",
        path.display()
    );
    Tree(path).write(|create| {
        let dataset = Dataset::new(&source.trace.info, &source.all_gpus, tables, create);
        source.read_into(&dataset);
        dataset.finish()?;
        ours.iter().try_for_each(|mark| create(&marks::name(mark)).map(drop))
    })
}

/// A table's file and its folder of parts have one name.
fn ensure_layout(folder: &Path, tables: &[&'static Table], layout: Layout) -> anyhow::Result<()> {
    for path in tables.iter().map(|table| folder.join(parquet::file_name(table))) {
        let (is_other, found, flag) = match layout {
            Layout::Flat => (path.is_dir(), "a folder", "partitioned"),
            Layout::Partitioned => (path.exists() && !path.is_dir(), "a file", "flat"),
        };
        ensure!(
            !is_other,
            "cannot write {}: it is {found}, as --layout {flag} makes it\n\
             give that flag, or give -o another folder",
            path.display()
        );
    }
    Ok(())
}

fn old_logs(source: &mut Reading, form: Form, path: &Path) -> anyhow::Result<()> {
    let mut omitted = Omitted::default();
    Output::create(path)?.write(|file| nvidia::write(source, form, file).map(|it| omitted = it))?;
    omitted.messages().iter().for_each(|message| terminal::say(message));
    Ok(())
}

/// All, if none is named.
fn tables(names: &[String]) -> Vec<&'static Table> {
    let is_named = |table: &&Table| names.is_empty() || names.iter().any(|it| it == table.name);
    TABLES.into_iter().filter(is_named).collect()
}

fn is_file(path: &Path, extension: &str) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    name.ends_with(&format!(".{extension}")) && !path.is_dir()
}

fn binary(path: &Path) -> anyhow::Result<Output> {
    let output = Output::create(path)?;
    ensure!(!output.is_terminal(), "this format is not for a terminal; give -o a file or a pipe");
    Ok(output)
}

fn one_table(
    output: Output,
    tables: &[&'static Table],
    write: impl FnOnce(&[&'static Table], CreateFile<'_>) -> io::Result<()>,
) -> anyhow::Result<()> {
    ensure!(
        tables.len() == 1,
        "a file holds one table: name one with --table, or give -o a folder"
    );
    output.write(|file| write(tables, &mut |_| file.try_clone()))
}
