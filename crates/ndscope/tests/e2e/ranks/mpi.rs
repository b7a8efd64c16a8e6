//! Under Open MPI's `mpirun`.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{column, rows, summaries};
use crate::support::{
    NDSCOPE, Running, Sandbox, TRACE, installed_or_skip, library, mpi_program, number,
};

struct Mpi {
    sandbox: Sandbox,
    program: String,
    preload: String,
}

impl Mpi {
    fn new() -> Option<Self> {
        (installed_or_skip("mpirun") && installed_or_skip("mpicc")).then(|| Self {
            sandbox: Sandbox::new(),
            program: mpi_program("ranked"),
            preload: format!("LD_PRELOAD={}", library("loopback_only")),
        })
    }

    /// `ndscope` stands for the binary, `mpirun` for that with four ranks, and `ranked` for the program.
    fn command(&self, line: &str) -> Command {
        let options = "--allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo \
                       --mca btl self,vader --mca pml ob1 -n 4";
        let words = line.split(' ').flat_map(|word| match word {
            "ndscope" => vec![NDSCOPE],
            "ranked" => vec![&*self.program],
            "mpirun" => {
                ["env", &self.preload, word].into_iter().chain(options.split(' ')).collect()
            }
            _ => vec![word],
        });
        let mut command = self.sandbox.command(&Vec::from_iter(words));
        // Two that start at once race for a shared folder.
        command.env("OMPI_MCA_orte_tmpdir_base", self.sandbox.path(""));
        command
    }

    fn start(&self, line: &str) -> Running {
        Running::start(self.command(line))
    }
}

#[test]
fn ndscope_inside_or_outside_mpirun_gives_one_trace_and_one_summary() {
    for line in [
        "mpirun ndscope run -o trace -- ranked 10 2 slow",
        "ndscope run -o trace -- mpirun ranked 10 2 slow",
    ] {
        let Some(mpi) = Mpi::new() else { return };
        let outcome = mpi.start(line).finish().expect_success();
        assert_eq!(outcome.stdout, "sum 6\n");
        assert_eq!(summaries(&[outcome.expect_stderr("the straggler is rank 2")]), 1);

        let summary = mpi.sandbox.summary();
        summary.assert_all_timed(420);
        assert_eq!(column(&summary, "rank"), [0, 1, 2, 3]);
        assert_eq!(column(&summary, "launches"), [30, 30, 330, 30]);
        let mut times = column(&summary, "kernel_ns");
        assert_eq!(times.iter().sum::<u64>(), number(&summary.kernel("bump")["total_ns"]));
        times.sort_unstable();
        let spread = ["min_ns", "median_ns", "max_ns", "max_rank"];
        assert_eq!(
            spread.map(|key| number(&summary.kernel("bump")["ranks"][key])),
            [times[0], times[1].midpoint(times[2]), times[3], 2]
        );
        assert!(
            summary.expect_finding("straggler").contains("launched bump 330 times, and they 30")
        );
        assert_eq!(rows(&summary, "shared_devices")[0]["ranks"], json!([0, 1, 2, 3]));
        ["rank-died", "rank-missing"].into_iter().for_each(|id| summary.assert_no_finding(id));
    }
}

#[test]
fn a_killed_rank_keeps_its_records_and_is_named_in_the_one_summary() {
    for line in [
        "mpirun ndscope run -o trace -- ranked 10 2 killed",
        "ndscope run -o trace -- mpirun ranked 10 2 killed",
    ] {
        let Some(mpi) = Mpi::new() else { return };
        let outcome = mpi.start(line).finish().expect_code(137);
        assert_eq!(summaries(&[outcome]), 1);
        let summary = mpi.sandbox.summary();
        let dead = &rows(&summary, "ranks")[2];
        assert_eq!((&dead["died"], &dead["launches"]), (&json!(true), &json!(10)));
        assert!(summary.expect_finding("rank-died").contains("rank 2"), "{summary}");
        summary.assert_no_finding("trace-damaged");
    }
}

#[test]
fn the_ranks_that_an_abort_ends_keep_their_endings() {
    let Some(mpi) = Mpi::new() else { return };
    // The second that Open MPI usually leaves before SIGKILL may be too short on a busy machine.
    let line =
        "mpirun --mca odls_base_sigkill_timeout 2 ndscope run -o trace -- ranked 10 2 aborts";
    assert_eq!(summaries(&[mpi.start(line).finish().expect_code(7)]), 1);
    let summary = mpi.sandbox.summary();
    let endings = Vec::from_iter(rows(&summary, "ranks").iter().map(|row| &row["ending"]));
    assert_eq!(endings, ["SIGTERM", "SIGTERM", "exit", "SIGTERM"]);
    assert!(summary.expect_finding("rank-died").starts_with("rank 2 died"), "{summary}");
}

#[test]
fn a_job_is_read_while_it_runs_and_after_ctrl_c() {
    let Some(mpi) = Mpi::new() else { return };
    let running = mpi.start("mpirun ndscope run -o trace -- ranked 10 1 waits");
    running.wait_for_stdout("waiting");
    let live = mpi.sandbox.summary();
    assert!(rows(&live, "ranks").iter().all(|row| row["ending"] == "running"), "{live}");
    live.assert_no_finding("rank-died");
    running.signal(libc::SIGINT);
    assert!(summaries(&[running.finish()]) <= 1);
    let summary = mpi.sandbox.summary();
    assert!(column(&summary, "launches").iter().all(|&launches| launches >= 10), "{summary}");
    assert!(rows(&summary, "ranks").iter().all(|row| row["ending"] != "running"), "{summary}");
}

#[test]
fn the_gate_and_the_page_cover_all_ranks_and_a_second_job_needs_force() {
    let Some(mpi) = Mpi::new() else { return };
    let line = "mpirun ndscope run -o trace --fail-on leaks --report -- ranked 1 3 leaks";
    mpi.start(line).finish().expect_code(1).expect_stderr("the program has leaks");
    assert!(fs::read_to_string(mpi.sandbox.path("trace.html")).unwrap().contains("ranked.c:"));

    let refused = mpi.start("mpirun ndscope run -o trace -- ranked 2").finish().expect_code(2);
    assert_eq!(refused.expect_stderr("trace already holds a trace").stdout, "");
    mpi.sandbox.summary().assert_all_timed(12);

    mpi.sandbox.write("trace/notes.txt", "mine");
    let line = "mpirun ndscope run -o trace --force -- ranked 2 0 idle";
    assert_eq!(summaries(&[mpi.start(line).finish().expect_success()]), 1);
    let summary = mpi.sandbox.summary();
    assert_eq!(column(&summary, "launches"), [0, 6, 6, 6]);
    assert!(summary.expect_finding("rank-missing").starts_with("rank 0 ran, and reached neither"));
    let entries = fs::read_dir(mpi.sandbox.path(TRACE)).unwrap().map(|it| it.unwrap().path());
    assert_eq!(entries.filter(|path| path.is_dir()).count(), 4);
    assert_eq!(fs::read_to_string(mpi.sandbox.path("trace/notes.txt")).unwrap(), "mine");
}
