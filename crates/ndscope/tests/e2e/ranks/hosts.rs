//! Ranks on several hosts. Namespaces give each its own name and monotonic clock.

use std::fs;
use std::process::Command;
use std::time::{Duration, SystemTime};

use ndscope_model::{Call, Command as Work, Fold, Process, Sample};
use ndscope_trace::job::rank_folders;
use ndscope_trace::{Trace, manifest};

use super::{all_succeed, as_task, column, rows, run_in};
use crate::support::{NDSCOPE, Running, Sandbox, TRACE, eventually, number, program, skip};

const DAY_S: u64 = 86_400;

/// `words` on a host that has been up `days` longer than this one. `None`, and the test is
/// reported as skipped, where such namespaces cannot be made.
pub fn on_host(sandbox: &Sandbox, name: &str, days: u64, words: &[&str]) -> Option<Command> {
    let uptime = (days * DAY_S).to_string();
    let unshare =
        ["unshare", "--map-root-user", "--uts", "--fork", "--monotonic", &uptime, "--time"];
    let enter = [&unshare[..], &["sh", "-c", r#"hostname "$0" && exec "$@""#, name]].concat();
    let tried = sandbox.command(&[&enter[..], &["true"]].concat()).output();
    if !tried.is_ok_and(|it| it.status.success()) {
        skip("namespaces with their own host name and clock cannot be made here");
        return None;
    }
    Some(sandbox.command(&[&enter[..], words].concat()))
}

/// The earliest and the latest moment of any kind, for each process.
#[derive(Default)]
struct Extents(Vec<(u64, u64)>);

impl Extents {
    fn see(&mut self, start_ns: u64, end_ns: u64) {
        let extent = self.0.last_mut().unwrap();
        *extent = (extent.0.min(start_ns), extent.1.max(end_ns));
    }
}

impl Fold for Extents {
    fn start(&mut self, process: &Process) {
        self.0.push((process.start_ns, process.start_ns));
    }

    fn call(&mut self, call: &Call<'_>) {
        self.see(call.start_ns, call.end_ns);
    }

    fn command(&mut self, command: &Work) {
        self.see(command.enqueued_ns, command.outcome.times().unwrap().end_ns);
    }

    fn sample(&mut self, sample: &Sample) {
        self.see(sample.start_ns, sample.end_ns);
    }
}

#[test]
fn a_rank_on_another_host_runs_for_as_long_as_its_marker_is_renewed() {
    let sandbox = Sandbox::new();
    let script = r#"exec "$0" 5 5 600000"#;
    let words = [NDSCOPE, "run", "-o", "live", "sh", "-c", script, &program("launches")];
    let Some(command) = on_host(&sandbox, "other", 1, &words) else { return };
    let _running = Running::start(as_task(command, 0, 1, 2));
    let has_launched = || sandbox.ndscope(&["summary", "live"]).stdout.contains("bump");
    eventually("it has launched", has_launched);
    // A copy is what this host sees where locks are not shared, and pages come late.
    sandbox.native(&["cp", "-a", "live", TRACE]).expect_success();
    let (name, folder) = rank_folders(sandbox.path(TRACE).as_ref()).remove(0);
    fs::write(folder.join("other-1-0.ndp"), [0; 4096]).unwrap();
    let marker = fs::File::open(name.live_marker(sandbox.path(TRACE).as_ref())).unwrap();
    marker.set_modified(SystemTime::now() + Duration::from_secs(25)).unwrap();
    let summary = sandbox.summary();
    assert_eq!(summary.only_process()["ending"], "running");
    ["trace-damaged", "rank-died"].into_iter().for_each(|id| summary.assert_no_finding(id));

    marker.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    assert!(sandbox.summary().expect_finding("rank-died").contains("nobody saw its status"));
}

#[test]
fn events_keep_their_order_across_hosts_whose_clocks_are_days_apart() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    // Each rank starts its program only when the one before has ended.
    let script = r#"until [ -e "$1" ]; do sleep 0.01; done; "$0" 20 && touch "$(($1 + 1))""#;
    sandbox.write("0", "");
    let rank = |(rank, (host, days)): (u32, (&str, u64))| {
        let number = rank.to_string();
        let words = [NDSCOPE, "run", "-o", TRACE, "sh", "-c", script, &launches, &number];
        Some(as_task(on_host(&sandbox, host, days, &words)?, 0, rank, 3))
    };
    let ranks = (0..).zip([("beta", 30), ("alpha", 0), ("gamma", 400)]).map(rank);
    let Some(ranks) = ranks.collect::<Option<Vec<_>>>() else { return };
    all_succeed(ranks);

    let extents = || {
        let (trace, mut extents) =
            (Trace::open(sandbox.path(TRACE).as_ref()).unwrap(), Extents::default());
        trace.fold_in_order(&mut extents);
        (trace.info, extents.0)
    };
    let (info, found) = extents();
    let moments = found.iter().flat_map(|&(first, last)| [first, last]);
    let moments: Vec<_> =
        [info.origin_ns].into_iter().chain(moments).chain(info.seen_end_ns()).collect();
    assert!(moments.len() == 8 && moments.is_sorted(), "{moments:?}");
    let summary = sandbox.summary();
    assert!(number(&summary.json["wall"]["total_ns"]) < DAY_S * 1_000_000_000);
    let hosts =
        rows(&summary, "hosts").iter().map(|it| format!("{} {}", it["name"], it["alignment"]));
    let wanted =
        [r#""beta" "reference""#, r#""alpha" "same-machine""#, r#""gamma" "same-machine""#];
    assert_eq!(Vec::from_iter(hosts), wanted);
    assert!(rows(&summary, "shared_devices").is_empty());
    sandbox
        .ndscope(&["summary", TRACE])
        .expect_stdout(&["3 ranks on 3 hosts, whose clocks are aligned to ±"]);

    // No namespace has a wall clock of its own, so gamma's is put an hour wrong afterwards.
    let (_, folder) = rank_folders(sandbox.path(TRACE).as_ref()).pop().unwrap();
    let mut run = run_in(&folder);
    for clock in run.clock.iter_mut().chain(&mut run.end.as_mut().unwrap().clock) {
        (clock.boot, clock.max_error_ns) = ("another".into(), None);
        clock.offset_ns -= 3600 * 1_000_000_000;
    }
    manifest::write(&folder, &run).unwrap();
    let summary = sandbox.summary();
    assert!(
        summary.expect_finding("clocks-not-synchronised").contains("gamma ran at another time")
    );
    assert!(rows(&summary, "hosts")[2]["uncertainty_ns"].is_null());
    assert_eq!(column(&summary, "start_ns")[2], column(&summary, "start_ns")[0]);
}
