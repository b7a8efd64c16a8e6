use crate::output::Output;
use crate::{terminal, values};
use clap::ValueHint;
use ndscope_analysis::{Summary, Totals};
use ndscope_report::html::{self, Context, Timeline};
use ndscope_trace::Trace;
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder that `ndscope run` wrote
    #[arg(value_hint = ValueHint::DirPath)]
    trace: PathBuf,
    /// The page to write
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Start the timeline this long after the run's start
    #[arg(long, value_name = "SECS", value_parser = values::seconds)]
    from: Option<u64>,
    /// End the timeline this long after the run's start
    #[arg(long, value_name = "SECS", value_parser = values::seconds)]
    to: Option<u64>,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let trace = Trace::open(&arguments.trace)?;
    let output = Output::create(&arguments.output)?;
    let window = arguments.from.unwrap_or(0)..arguments.to.unwrap_or(u64::MAX);
    let parts = trace.fold(|| (Totals::default(), Timeline::new(&trace.info, window.clone())));
    let (totals, timelines): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let timeline = timelines.into_iter().reduce(Timeline::merge).expect("there is always a fold");
    let (summary, name) = (Summary::new(&trace.info, totals), arguments.trace.to_string_lossy());
    let page =
        html::page(&Context { summary: &summary, info: &trace.info, trace: &name }, timeline);
    output.write(|mut file| file.write_all(page.as_bytes()))?;
    Ok(terminal::DONE)
}
