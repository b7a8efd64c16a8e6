//! `debug --on` and `dap --on`.

use super::{KERNEL, Pair};
use crate::support::{Running, eventually, program};
use serde_json::{Value, json};

#[test]
fn the_prompt_edits_lines_and_ctrl_c_interrupts_without_ending_it() {
    let Some(pair) = Pair::new() else { return };
    pair.write_capsule();
    pair.user.write("start.gdb", &format!("break {}:3\nrun\n", pair.user.path("k.cl")));
    let pair = pair.with_env("TERM", "xterm");
    let mut session =
        Running::start_on_terminal(pair.command(&["debug", "k.json", "-x", "start.gdb"]));
    session.wait_for_stdout("(ndscope) ");
    // Ctrl-C drops the line, and Ctrl-A goes to its start.
    session.send("nonsense\x03");
    eventually("the prompt is back", || {
        session.wait_for_stdout("").matches("(ndscope) ").count() > 1
    });
    session.send("x[i] + 40\x01print \r");
    session.wait_for_stdout("x[i] + 40 = 41");
    session.send("quit\r");
    session.wait().expect_success();
    pair.assert_no_job();
}

#[test]
fn a_program_reads_a_local_file_and_the_session_ends_with_its_connection() {
    let Some(pair) = Pair::new() else { return };
    pair.user.write("input", "2\n");
    let mut session =
        Running::start(pair.command(&["debug", "--stdin", "input", "--", &program("stepped")]));
    session.send("break bump\nrun\nprint 6 * 7\n");
    session.wait_for_stdout("6 * 7 = 42");
    pair.host.cut();
    session.wait().expect_code(2).expect_stderr("the session there ends");
    eventually("the host has nothing left", || pair.jobs().is_empty());
}

struct Editor(Running, u64);

impl Editor {
    /// Waits for the message that holds `wanted`.
    #[track_caller]
    fn message(&self, wanted: &str) -> Value {
        let mut found = None;
        eventually(wanted, || {
            let text = self.0.wait_for_stdout(wanted);
            let mut frames =
                text.split("Content-Length: ").filter_map(|it| it.split_once("\r\n\r\n"));
            let whole = frames
                .find(|(length, body)| body.contains(wanted) && length.parse() == Ok(body.len()));
            found = whole.map(|it| serde_json::from_str(it.1).unwrap());
            found.is_some()
        });
        found.unwrap()
    }

    #[track_caller]
    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        self.1 += 1;
        let request =
            json!({"seq": self.1, "type": "request", "command": command, "arguments": arguments})
                .to_string();
        self.0.send(&format!("Content-Length: {}\r\n\r\n{request}", request.len()));
        self.message(&format!("\"request_seq\":{},", self.1))
    }

    /// Runs to a breakpoint in the editor's file `path`, and gives the top frame there.
    #[track_caller]
    fn stop_at(pair: &Pair, configuration: Value, path: &str, line: u32) -> (Self, Value) {
        let mut editor = Self(Running::start(pair.command(&["dap"])), 0);
        editor.ask("initialize", json!({"adapterID": "ndscope"}));
        let launched = editor.ask("launch", configuration);
        assert_eq!(launched["success"], true, "{launched}");
        editor.ask(
            "setBreakpoints",
            json!({"source": {"path": path}, "breakpoints": [{"line": line}]}),
        );
        editor.ask("configurationDone", json!({}));
        let thread = editor.message("\"event\":\"stopped\"")["body"]["threadId"].clone();
        let stack = editor.ask("stackTrace", json!({"threadId": thread}));
        (editor, stack["body"]["stackFrames"][0].clone())
    }

    fn disconnect(mut self) {
        self.ask("disconnect", json!({}));
        let outcome = self.0.finish().expect_success();
        assert!(!outcome.stdout.contains("/mirror"), "{outcome}");
    }
}

#[test]
fn an_editor_stops_in_its_own_file_of_a_capsule() {
    let Some(pair) = Pair::new() else { return };
    pair.write_capsule();
    let (path, configuration) =
        (pair.user.path("k.cl"), json!({"capsule": "../k.json", "cwd": pair.user.path("vendors")}));
    let (mut editor, frame) = Editor::stop_at(&pair, configuration, &path, 3);
    assert_eq!((&frame["source"]["path"], &frame["line"]), (&json!(path), &json!(3)));
    let refused = editor.ask("restart", json!({"arguments": {"capsule": "absent"}}));
    assert!(refused["message"].as_str().unwrap().contains("cannot read absent"), "{refused}");
    editor.disconnect();
    pair.assert_no_job();
}

#[test]
fn an_editor_stops_in_its_copy_of_a_file_that_the_program_has_on_the_host() {
    let Some(pair) = Pair::new() else { return };
    pair.host.home.write("work/k.cl", KERNEL);
    pair.host.home.write("work/k.json", &{
        pair.write_capsule();
        pair.read("k.json")
    });
    let configuration =
        json!({"program": "ndscope", "args": ["replay", "k.json"], "programCwd": "work"});
    let path = pair.user.path("k.cl");
    let (editor, frame) = Editor::stop_at(&pair, configuration, &path, 3);
    assert_eq!((&frame["source"]["path"], &frame["line"]), (&json!(path), &json!(3)));
    editor.disconnect();
}
