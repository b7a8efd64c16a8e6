//! `run --preset`, and the file `ndscope.toml`.

use crate::support::{NDSCOPE, Outcome, Running, Sandbox, TRACE, number, program};

/// Prints where it runs, its arguments and a variable.
const SHOW: &str = r#"program = "sh"
arguments = ["-c", 'echo "${PWD##*/}|$*|$MODE"', "sh", "a b"]
"#;

fn with_file(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("ndscope.toml", text);
    sandbox.write("data/keep", "");
    sandbox.write("other/keep", "");
    sandbox
}

fn run(sandbox: &Sandbox, more: &[&str]) -> Outcome {
    sandbox.ndscope(&[&["run", "--preset", "fast"], more].concat())
}

#[test]
fn a_preset_is_found_from_below_and_its_paths_count_from_its_file() {
    let sandbox = with_file(
        "[presets.fast]\nprogram = 'bin/app'\narguments = [3]\nfolder = 'data'\ntimeout = '2m'\ncounters = true\nhost = 'localhost'",
    );
    sandbox.link(&program("launches"), "bin/app");
    let mut command =
        sandbox.command(&[NDSCOPE, "run", "--preset", "fast", "--counters-interval", "5ms"]);
    command.current_dir(sandbox.path("other"));
    Running::start(command).finish().expect_success().expect_stdout(&["launched 3"]);

    let trace = ndscope_trace::Trace::open(sandbox.path("other/app.ndscope").as_ref()).unwrap();
    let run = &trace.info.runs[0];
    assert_eq!(run.directory, sandbox.path("data"));
    assert_eq!(run.limits.timeout_ns, Some(120_000_000_000));
    assert_eq!(run.limits.sample_interval_ns, Some(5_000_000));
}

#[test]
fn flags_win_and_words_after_the_dashes_are_added() {
    let sandbox = with_file(&format!(
        "[presets.fast]\n{SHOW}cwd = 'data'\ntimeout = 0.001\nenv.MODE = '$HOME'"
    ));
    let outcome = run(&sandbox, &["-C", "other", "--timeout", "1h", "--", "--more"]);
    assert_eq!(outcome.expect_success().stdout, "other|a b --more|$HOME\n");
}

#[test]
fn ndscope_itself_reads_the_environment_of_a_preset_without_a_program() {
    let layer = crate::support::library("counting_layer");
    let sandbox =
        with_file(&format!("[fast]\nenv = ['OPENCL_LAYERS={layer}', 'LAUNCH_TALLY=tally']"));
    run(&sandbox, &["-o", TRACE, "--", &program("launches"), "2"]).expect_success();
    assert_eq!((sandbox.tally(), number(&sandbox.summary().kernel("bump")["launches"])), (2, 2));
}

#[test]
fn other_spellings_and_encodings_mean_the_same() {
    let sandbox = with_file("");
    let line = r#"sh -c 'echo "${PWD##*/}|$*|$MODE"' sh "a b""#;
    let usual = format!(
        "[preset.fast]\n{SHOW}Working-Directory = 'data'\n[preset.fast.env]\nMODE = 1.10\n"
    );
    let windows = format!("\u{feff}{}", usual.replace('\n', "\r\n"));
    for bytes in [
        format!("[[presets]]\nname = 'fast'\ncommand = '''{line}'''\ndir = 'data'\nenvironment = 'MODE=1.10'").into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into_bytes(),
    ] {
        std::fs::write(sandbox.path("ndscope.toml"), bytes).unwrap();
        assert_eq!(run(&sandbox, &[]).expect_success().stdout, "data|a b|1.10\n");
    }
}

#[test]
fn a_mistake_is_named_with_its_line_and_nothing_runs() {
    let sandbox = with_file("");
    for (rest, message) in [
        ("timout = 3", "ndscope.toml:3: a preset has no key `timout`\n  did you mean `timeout`?"),
        ("timeout = 'soon'", "ndscope.toml:3: `timeout`: give seconds"),
        ("args = ['a']\narguments = 'b'", "ndscope.toml:4: `arguments` repeats `args`"),
        ("args = \"it's\"", "ndscope.toml:3: `args`: a quote is not closed"),
        ("args = '--color #fff'", "would begin a comment"),
        ("env = ['MODE']", "\"MODE\" is not NAME=VALUE"),
        ("folder = nowhere", "folder = nowhere\n  text needs quotes"),
        ("folder = 'nowhere'", "ndscope.toml:3: cannot run in "),
        ("counters = ['l2_hit_rate']", "ndscope counters --metrics"),
        ("host = '-V'", "ndscope.toml:3: `host`: a host's name cannot start with `-`"),
        ("[fast]", "ndscope.toml:3: there is already a preset fast"),
        ("[prests.slow]", "ndscope.toml:3: write [presets.slow] for [prests.slow]"),
    ] {
        sandbox.write("ndscope.toml", &format!("[presets.fast]\nprogram = 'true'\n{rest}\n"));
        run(&sandbox, &[]).expect_code(2).expect_stderr(message);
    }
    sandbox.write("ndscope.toml", "[presets.faster]\n[presets.slow]\n");
    run(&sandbox, &[]).expect_code(2).expect_stderr("did you mean faster? It has faster, slow");
    assert!(!std::fs::exists(sandbox.path("true.ndscope")).unwrap());
}

#[test]
fn a_strangers_file_is_used_only_when_it_is_named() {
    let sandbox = with_file(&format!("[fast]\n{SHOW}folder = 'data'"));
    if std::os::unix::fs::chown(sandbox.path("ndscope.toml"), Some(54321), None).is_err() {
        return crate::support::skip("only root can give a file away");
    }
    run(&sandbox, &[]).expect_code(2).expect_stderr("belongs to another user (id 54321)");
    run(&sandbox, &["--preset-file", "ndscope.toml"])
        .expect_success()
        .expect_stdout(&["data|a b|"]);
}
