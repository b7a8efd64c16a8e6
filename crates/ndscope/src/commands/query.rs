use crate::picking::Picks;
use crate::reading::Reading;
use crate::terminal;
use anyhow::Context;
use ndscope_report::export::query::{self, Error, Query, Style};
use ndscope_report::export::tables::TABLES;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = help())]
pub struct Arguments {
    /// The folder that `ndscope run` wrote, or another profiler's log
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    trace: PathBuf,
    /// One statement in SQLite's dialect, or - to read it from stdin; without it, list the columns
    #[arg(allow_hyphen_values = true)]
    sql: Option<String>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print JSON: a list with an object for each row
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    picks: Picks,
}

fn help() -> String {
    let tables =
        TABLES.map(|table| format!("  {:<10} a row for each {}\n", table.name, table.each));
    format!(
        "Tables:\n{}\nTimes are nanoseconds from the start of the run. For example:\n  \
         ndscope query app.ndscope 'select name, sum(duration_ns) from kernels group by name'",
        tables.concat()
    )
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let stdout = io::stdout().lock();
    let style = match arguments {
        Arguments { csv: true, .. } => Style::Csv { is_terminal: stdout.is_terminal() },
        Arguments { json: true, .. } => Style::Json,
        _ => Style::Table { bold_header: terminal::is_styled(&stdout) },
    };
    let mut reading = Reading::open(&arguments.trace, &arguments.picks)?;
    let sql = match arguments.sql.as_deref() {
        None => return status(query::print_schema(style, stdout)),
        Some("-") => io::read_to_string(io::stdin()).context("cannot read the SQL from stdin")?,
        Some(sql) => sql.into(),
    };
    let query = Query::new(&sql)?;
    let empty_tables = query.load(&mut reading)?;
    let printed = query.print(style, stdout);
    for table in empty_tables {
        terminal::say(&format!("`{}` is empty: the trace has no {}", table.name, table.each));
    }
    reading.warn();
    status(printed)
}

fn status(printed: Result<(), Error>) -> anyhow::Result<u8> {
    match printed {
        // A reader that has seen enough, such as `head`.
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {}
        printed => printed?,
    }
    Ok(terminal::DONE)
}
