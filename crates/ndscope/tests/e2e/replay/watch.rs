//! `--watch`.

use super::{edit, fixture, sandbox};
use crate::support::{NDSCOPE, Running};
use serde_json::json;
use std::fs;

#[test]
fn every_save_is_replayed_whatever_the_last_one_did() {
    let sandbox = sandbox();
    let save = |name: &str, text: &str| {
        sandbox.write("draft", text);
        fs::rename(sandbox.path("draft"), sandbox.path(name)).unwrap();
    };
    let source = fixture("kernels.cl");
    save("edit.cl", &source);
    let command = [NDSCOPE, "replay", "c", "--source", "edit.cl", "--watch", "--repeats", "6"];
    let watching = Running::start(sandbox.command(&command));
    watching.wait_for_stdout("the output is identical");

    save(
        "edit.cl",
        &format!("#include \"step.h\"\n{}", source.replace("y[i] = a", "STEP; y[i] = a")),
    );
    watching.wait_for_stderr("step.h");
    save("step.h", "#define STEP y += 1L << 44\n");
    watching.wait_for_stdout("it crashed");
    save("step.h", "#define STEP a = 3\n");
    watching.wait_for_stdout("and gave another output");

    save("c/capsule.json", "{");
    watching.wait_for_stderr("it ends too early");
    edit(&sandbox, "capsule.json", |it| it["memory"]["y"]["after"] = json!(null));
    watching.wait_for_stdout("nothing was compared");
    watching.wait_for_stdout("and gave the same output");
}
