//! Jobs of several ranks: under real Open MPI, and started one by one with a launcher's variables
//! where a test must decide their order or their hosts.

mod folders;
mod hosts;
mod merge;
mod mpi;
mod repeats;

use std::path::Path;
use std::process::Command;

use ndscope_model::Run;
use ndscope_trace::manifest;
use serde_json::Value;

use crate::support::{NDSCOPE, Outcome, Running, Sandbox, Summary, number};

/// Each summary has this once.
const OF_A_SUMMARY: &str = "for the timeline: ndscope report";

fn summaries(outcomes: &[Outcome]) -> usize {
    outcomes.iter().map(|it| it.stderr.matches(OF_A_SUMMARY).count()).sum()
}

/// `command` as a rank of Slurm's step `step`.
fn as_task(mut command: Command, step: u32, rank: u32, of: u32) -> Command {
    let variables = [("SLURM_STEP_ID", step), ("SLURM_PROCID", rank), ("SLURM_NTASKS", of)];
    command.env("SLURM_JOB_ID", "1").envs(variables.map(|(name, it)| (name, it.to_string())));
    command
}

/// `command` as a rank of torchrun's, whose default id names no job.
fn as_worker(mut command: Command, rank: u32, of: u32, restarts: u32) -> Command {
    let variables = [("RANK", rank), ("WORLD_SIZE", of), ("TORCHELASTIC_RESTART_COUNT", restarts)];
    command.env("TORCHELASTIC_RUN_ID", "none");
    command.envs(variables.map(|(name, value)| (name, value.to_string())));
    command
}

/// `ndscope run WORDS`.
fn run(sandbox: &Sandbox, words: &[&str]) -> Command {
    sandbox.command(&[&[NDSCOPE, "run"], words].concat())
}

fn together(commands: impl IntoIterator<Item = Command>) -> Vec<Outcome> {
    let running: Vec<_> = commands.into_iter().map(Running::start).collect();
    running.into_iter().map(Running::finish).collect()
}

#[track_caller]
fn all_succeed(commands: impl IntoIterator<Item = Command>) -> Vec<Outcome> {
    together(commands).into_iter().map(Outcome::expect_success).collect()
}

/// From the manifest in a rank's folder.
fn run_in(folder: &Path) -> Run {
    let mut files = std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    files.find_map(|file| manifest::of_run(&file)).unwrap()
}

fn rows<'a>(summary: &'a Summary, table: &str) -> &'a [Value] {
    summary.json["job"][table].as_array().unwrap_or_else(|| panic!("no job.{table} in {summary}"))
}

fn column(summary: &Summary, key: &str) -> Vec<u64> {
    rows(summary, "ranks").iter().map(|row| number(&row[key])).collect()
}
