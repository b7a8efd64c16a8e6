//! The table of commands, which also gives their help and their completion.

use super::syntax::{self, quoted};
use super::{Done, Session, refuse};
use crate::Direction::{Backward, Forward};
use crate::Motion;

/// What can be completed after a command.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Place,
    Expression,
    Command,
    Subject,
    Other,
}

type Action = fn(&mut Session, &str) -> Done;

pub struct Command {
    pub name: &'static str,
    /// These win over other commands that begin alike.
    short_forms: &'static [&'static str],
    operands: &'static str,
    pub takes: Takes,
    /// Its first line is the summary.
    help: &'static str,
    /// An empty line gives it again.
    pub repeats: bool,
    pub action: Action,
}

impl Command {
    const fn new(name: &'static str, help: &'static str, action: Action) -> Self {
        let takes = Takes::Other;
        Self { name, short_forms: &[], operands: "", takes, help, repeats: false, action }
    }

    const fn short(self, short_forms: &'static [&'static str]) -> Self {
        Self { short_forms, ..self }
    }

    const fn with(self, operands: &'static str, takes: Takes) -> Self {
        Self { operands, takes, ..self }
    }

    const fn repeated(self) -> Self {
        Self { repeats: true, ..self }
    }

    const fn counted(self) -> Self {
        self.with("[N]", Takes::Other).repeated()
    }

    fn usage(&self) -> String {
        format!("{} {}", self.name, self.operands).trim_end().into()
    }
}

#[rustfmt::skip]
pub const ALL: &[Command] = &[
    Command::new("break", "Stop at a line or a function\n\
        A PLACE is LINE, FILE:LINE, FUNCTION, +N or -N. Without one, it is the present line.\n\
        The device searches the whole launch for a work-item for which the CONDITION holds.",
        |it, text| it.add_breakpoint(text, false))
        .short(&["b", "br"]).with("[PLACE] [if CONDITION]", Takes::Place),
    Command::new("tbreak", "As `break`, for one hit", |it, text| it.add_breakpoint(text, true))
        .with("[PLACE] [if CONDITION]", Takes::Place),
    Command::new("watch", "Stop when a value changes\n\
        Global and local memory is watched at its present address, for all work-items.",
        Session::watch)
        .with("EXPR [if CONDITION]", Takes::Expression),
    Command::new("dprintf", "Print at a place, and go on\n\
        The format is that of OpenCL C's printf. %? prints any number or vector.",
        Session::dprintf)
        .with("PLACE,\"FORMAT\",EXPR…", Takes::Place),
    Command::new("condition", "Set or remove a breakpoint's condition", Session::condition)
        .with("N [CONDITION]", Takes::Expression),
    Command::new("delete", "Delete these breakpoints, or all", Session::delete)
        .short(&["d"]).with("[N…]", Takes::Other),
    Command::new("clear", "Delete the breakpoints at a place", Session::clear)
        .with("[PLACE]", Takes::Place),
    Command::new("disable", "Turn these breakpoints off, or all", |it, text| it.enable(text, false))
        .short(&["dis"]).with("[N…]", Takes::Other),
    Command::new("enable", "Turn these breakpoints on, or all", |it, text| it.enable(text, true))
        .with("[N…]", Takes::Other),
    Command::new("run", "Start from the first launch", |it, text| it.run(text, false))
        .short(&["r"]),
    Command::new("start", "Run to the first statement", |it, text| it.run(text, true)),
    Command::new("continue", "Go on to the next hit, or this breakpoint's Nth from here\n\
        Hits come by launch, then by work-group, then by work-item, then by step.",
        |it, text| it.proceed(text, Forward))
        .short(&["c", "cont"]).counted(),
    Command::new("next", "Go to the next line, over calls",
        |it, text| it.step(text, Motion::Next, Forward))
        .short(&["n"]).counted(),
    Command::new("step", "Go to the next line, into calls",
        |it, text| it.step(text, Motion::Step, Forward))
        .short(&["s"]).counted(),
    Command::new("stepi", "Go to the next statement, even on this line",
        |it, text| it.step(text, Motion::Statement, Forward))
        .short(&["si"]).counted(),
    Command::new("finish", "Go out of the selected function, and show its result",
        |it, text| it.finish(text, Forward))
        .short(&["fin"]).repeated(),
    Command::new("until", "As `next`, but past the end of a loop; with a PLACE, as `advance`",
        Session::until)
        .short(&["u"]).with("[PLACE]", Takes::Place).repeated(),
    Command::new("advance", "Take this work-item to a place, or out of this function",
        Session::advance)
        .with("PLACE", Takes::Place).repeated(),
    Command::new("reverse-continue", "Go back to the hit before, in this launch",
        |it, text| it.proceed(text, Backward))
        .short(&["rc"]).counted(),
    Command::new("reverse-next", "Go back a line, over calls",
        |it, text| it.step(text, Motion::Next, Backward))
        .short(&["rn"]).counted(),
    Command::new("reverse-step", "Go back a line, into calls",
        |it, text| it.step(text, Motion::Step, Backward))
        .short(&["rs"]).counted(),
    Command::new("reverse-stepi", "Go back a statement",
        |it, text| it.step(text, Motion::Statement, Backward))
        .short(&["rsi"]).counted(),
    Command::new("reverse-finish", "Go back to the call of the selected function",
        |it, text| it.finish(text, Backward))
        .short(&["rf"]).repeated(),
    Command::new("next-work-item", "Go on to the first hit of a later work-item",
        |it, text| it.pass(text, Motion::NextWorkItem))
        .short(&["nw"]).repeated(),
    Command::new("next-launch", "Go on to the first hit in a later launch",
        |it, text| it.pass(text, Motion::NextLaunch))
        .short(&["nl"]).repeated(),
    Command::new("work-item", "Switch to the work-item with this global id\n\
        Before `run` it pins: breakpoints then hit for that work-item only.\n\
        `work-item any` unpins, and `work-item` alone tells which one it is.",
        Session::work_item)
        .short(&["wi"]).with("[X [Y [Z]] | any]", Takes::Other),
    Command::new("kill", "End the program, and keep the breakpoints", Session::kill),
    Command::new("backtrace", "Show the calls that led here; `full` adds their variables",
        Session::backtrace)
        .short(&["bt", "where"]).with("[full] [N]", Takes::Other),
    Command::new("frame", "Select a frame, or show the selected one", Session::select_frame)
        .short(&["f"]).with("[N]", Takes::Other),
    Command::new("up", "Select the caller's frame", Session::up).counted(),
    Command::new("down", "Select the callee's frame", Session::down).counted(),
    Command::new("list", "Show source\n\
        `list` goes on, `list -` goes back, and `list .` returns to the present line.\n\
        `list FILE` shows a file's start. FIRST or LAST may be left out.",
        Session::list)
        .short(&["l"]).with("[PLACE | FIRST,LAST]", Takes::Place).repeated(),
    Command::new("print", "Show the value of an OpenCL C expression\n\
        A[I]@N is N elements from A[I] on. -all shows it for the whole work-group.\n\
        F is x (hexadecimal), t (binary), o (octal), d (signed), u (unsigned) or c (character).",
        Session::print)
        .short(&["p", "inspect"]).with("[/F] [-all] EXPR", Takes::Expression),
    Command::new("display", "Print at every stop", Session::display)
        .with("[/F] [-all] EXPR", Takes::Expression),
    Command::new("undisplay", "Delete these displays, or all", Session::undisplay)
        .with("[N…]", Takes::Other),
    Command::new("whatis", "Show an expression's type", |it, text| it.show_type(text, false))
        .with("EXPR", Takes::Expression),
    Command::new("ptype", "As `whatis`, with a struct's members", |it, text| it.show_type(text, true))
        .with("EXPR", Takes::Expression),
    Command::new("info", "Show variables, breakpoints, sources or the launch", Session::info)
        .short(&["i"]).with("SUBJECT", Takes::Subject),
    Command::new("echo", "Print a text, in which \\n ends a line", Session::echo)
        .with("TEXT", Takes::Other),
    Command::new("set", "Accept the usual settings of gdb's scripts, which change nothing here",
        Session::set)
        .with("SETTING", Takes::Other),
    Command::new("help", "List the commands, or explain one", Session::help)
        .short(&["h"]).with("[COMMAND]", Takes::Command),
    Command::new("quit", "End the program and the session", Session::quit).short(&["q", "exit"]),
];

/// Of `info`.
pub const SUBJECTS: &[Command] = &[
    Command::new("locals", "The selected frame's variables", |it, _| it.show_locals())
        .short(&["l"]),
    Command::new("args", "Its arguments", |it, _| it.show_arguments()),
    Command::new("breakpoints", "Breakpoints, watchpoints and dprintfs", Session::show_breakpoints)
        .short(&["watchpoints"]),
    Command::new("display", "What is printed at every stop", |it, _| it.show_displays()),
    Command::new("launch", "The kernel, device, sizes and work-item", |it, _| it.show_launch()),
    Command::new("sources", "The files of the kernels seen so far", |it, _| it.show_sources()),
    Command::new("functions", "Their functions, or those with TEXT", Session::show_functions)
        .with("[TEXT]", Takes::Other),
];

/// By its name, a short form, or the start of only one name.
pub fn find(all: &'static [Command], word: &str, noun: &str) -> Done<&'static Command> {
    if let Some(exact) = all.iter().find(|it| it.name == word || it.short_forms.contains(&word)) {
        return Ok(exact);
    }
    match Vec::from_iter(all.iter().filter(|it| it.name.starts_with(word)))[..] {
        [] if word == "x" => refuse("there is no `x`; `print A[I]@N` shows N elements of memory"),
        [] => refuse(format!("{} is no {noun}; `help` lists them", quoted(word))),
        [only] => Ok(only),
        ref several => {
            let names = Vec::from_iter(several.iter().map(|it| it.name)).join(", ");
            refuse(format!("say which {noun} is meant: {names}"))
        }
    }
}

impl Session {
    fn info(&mut self, text: &str) -> Done {
        let (word, rest) = syntax::command(text);
        (find(SUBJECTS, word, "subject of `info`")?.action)(self, rest)
    }

    fn help(&mut self, text: &str) -> Done {
        let row = |prefix: &str, command: &Command| {
            let summary = command.help.lines().next().unwrap_or_default();
            self.say(format!("{:30} {summary}", format!("{prefix}{}", command.usage())));
        };
        let asked = Some(syntax::command(text).0).filter(|it| !it.is_empty());
        let asked = asked.map(|word| find(ALL, word, "command")).transpose()?;
        if let Some(command) = asked {
            self.console.explain(&format!("{}\n{}", command.usage(), command.help));
            if !command.short_forms.is_empty() {
                self.say(format!("  Also: {}", command.short_forms.join(", ")));
            }
        } else {
            ALL.iter().for_each(|command| row("", command));
        }
        if asked.is_none_or(|it| it.takes == Takes::Subject) {
            SUBJECTS.iter().for_each(|subject| row("info ", subject));
        }
        Ok(())
    }

    fn echo(&mut self, text: &str) -> Done {
        self.console.print(&text.replace("\\n", "\n").replace("\\t", "\t"));
        Ok(())
    }

    fn set(&mut self, text: &str) -> Done {
        const IGNORED: [&str; 8] = [
            "pagination",
            "confirm",
            "breakpoint",
            "height",
            "width",
            "verbose",
            "print",
            "debuginfod",
        ];
        match syntax::command(text).0 {
            word if IGNORED.contains(&word) => Ok(()),
            _ if text.contains('=') => {
                refuse("a value cannot be changed, since the run is a record")
            }
            _ => refuse(format!("{} is no setting of ndscope's", quoted(text))),
        }
    }

    fn quit(&mut self, _: &str) -> Done {
        self.farewell.raise();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_and_short_form_finds_its_own_command() {
        for all in [ALL, SUBJECTS] {
            for command in all {
                for word in command.short_forms.iter().chain([&command.name]) {
                    assert_eq!(find(all, word, "").map(|it| it.name), Ok(command.name));
                }
            }
        }
    }

    #[test]
    fn a_prefix_must_fit_one_command() {
        let found = |word| find(ALL, word, "command").map(|it| it.name);
        assert_eq!(found("wat"), Ok("watch"));
        assert_eq!(found("st"), refuse("say which command is meant: start, step, stepi"));
    }
}
