//! Node-local folders, and `ndscope merge`.

use std::fs;
use std::path::Path;

use ndscope_trace::job::rank_folders;
use ndscope_trace::process_files;
use serde_json::json;

use super::{all_succeed, as_task, column, run, summaries};
use crate::support::{NDSCOPE, Running, Sandbox, assert_names_site, program, site};

#[test]
fn node_local_folders_give_one_summary_and_merge_into_the_whole_job() {
    let sandbox = Sandbox::new();
    let leaks = sandbox.link(&program("leaks"), "leaks");
    let rank = |(rank, node)| as_task(run(&sandbox, &["-o", node, &leaks]), 0, rank, 6);
    let outcomes = all_succeed([(0, "a"), (1, "a"), (2, "b"), (3, "b"), (5, "c")].map(rank));
    assert_eq!(summaries(&outcomes), 1);
    assert!(outcomes[4].stderr.contains("holds rank 5 of 6; `ndscope merge`"), "{}", outcomes[4]);
    let part = sandbox.summary_of("a");
    assert!(part.expect_finding("rank-missing").contains("ranks 2–5 of 6"), "{part}");
    fs::remove_file(leaks).unwrap();

    sandbox
        .ndscope(&["merge", "a", "b", "c", "a", "-o", "all"])
        .expect_success()
        .expect_stderr("all holds ranks 0–3, 5 of 6");
    all_succeed(
        ["a", "b", "c"].map(|node| sandbox.command(&[NDSCOPE, "merge", node, "-o", "each"])),
    );
    let all = sandbox.summary_of("all");
    assert_eq!(all.json, sandbox.summary_of("each").json);
    assert_eq!(column(&all, "rank"), [0, 1, 2, 3, 5]);
    assert_eq!(all.json["job"]["missing_ranks"], json!([4]));
    assert_eq!(2 * all.total("calls", "count"), 5 * part.total("calls", "count"));
    assert_eq!(part.json, sandbox.summary_of("a").json, "a part stays as it is");
    // The program is gone, as it is on another machine.
    let sites = all.row("leaks", "kind", "mem")["sites"].as_array().unwrap();
    assert_names_site(&sites[0]["location"], &site("leaks", "loop"));

    // A copy that was cut short is noticed, and the same command completes it.
    let (_, folder) = rank_folders(sandbox.path("all").as_ref()).remove(2);
    fs::remove_file(process_files(&folder).next().unwrap()).unwrap();
    assert!(sandbox.summary_of("all").expect_finding("trace-damaged").contains("of rank 2"));
    sandbox
        .ndscope(&["merge", "all", "b", "-o", "all"])
        .expect_success()
        .expect_stderr("added 0 runs");
    assert_eq!(all.json, sandbox.summary_of("all").json);
}

#[test]
fn what_does_not_fit_is_refused_before_anything_is_written() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let job = |step, trace| {
        [0, 1].map(|rank| as_task(run(&sandbox, &["-o", trace, &launches, "2"]), step, rank, 2))
    };
    all_succeed([job(0, "first"), job(0, "again"), job(1, "second")].into_iter().flatten());
    let live = Running::start(run(&sandbox, &["-o", "live", "sh", "-c", "echo up; cat"]));
    live.wait_for_stdout("up");
    sandbox.write("mine/notes.txt", "mine");
    for (words, why) in [
        ("first second -o out", "first and second are of different jobs"),
        ("second -o first", "first and second are of different jobs"),
        ("first again -o out", "hold different runs of rank 0"),
        ("first mine -o out", "mine is not a trace"),
        ("first gone -o out", "cannot read gone"),
        ("live -o out", "live is still being written"),
        ("first -o mine", "mine exists and is not a trace"),
    ] {
        let words = Vec::from_iter(["merge"].into_iter().chain(words.split(' ')));
        sandbox.ndscope(&words).expect_code(2).expect_stderr(why);
        assert!(!Path::new(&sandbox.path("out")).exists());
    }
    live.finish();
    sandbox.summary_of("first").assert_all_timed(4);

    run(&sandbox, &["-o", "alone", &launches, "3"]).output().unwrap();
    sandbox
        .ndscope(&["merge", "first", "second", "alone", "--any-job", "-o", "out"])
        .expect_success();
    sandbox.summary_of("out").assert_all_timed(11);
}
