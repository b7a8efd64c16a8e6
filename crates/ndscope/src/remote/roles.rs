//! On which machine each path of a command line lies.

/// What an argument's value is under `--on`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// No path.
    Text,
    /// It is used on this machine, and the host never sees it.
    Local,

    /// A folder on the host.
    HostFolder,
    /// The program on the host, or one of its arguments.
    Program,

    /// A capsule, or a folder of them.
    Capsules,
    /// A kernel's file or a capsule.
    Built,
    /// Sent with the headers that it includes.
    Source,
    /// Of a folder for headers, only those that are included are sent.
    Headers,
    /// The compiler's options, whose `-I` and `-include` are local.
    Options,
    /// Sent as it is.
    File,

    /// A result that may name the user's files.
    Page,
    /// A result whose bytes stay as they are.
    Binary,
    NewCapsule,
    /// A folder that gets `.npy` files beside what it holds.
    Arrays,
}

/// By the argument's id. `None` for one that nobody has placed, which is then taken for text.
pub fn role(command: &str, id: &str) -> Option<Role> {
    Some(match (command, id) {
        (_, super::FLAG) => Role::Local,
        ("run", "output" | "force" | "report" | "no_source") => Role::Local,
        ("run", "preset" | "preset_file" | "no_counters") => Role::Local,
        (_, "directory" | "source_dir") => Role::HostFolder,
        (_, "command") => Role::Program,
        (_, "capsule" | "capsules") => Role::Capsules,
        ("build", "file") => Role::Built,
        (_, "source") => Role::Source,
        (_, "folders") => Role::Headers,
        (_, "options") => Role::Options,
        (_, "suppressions" | "stdin" | "script") => Role::File,
        (_, "html" | "sarif") => Role::Page,
        ("build", "output") => Role::Binary,
        ("capture", "output") | ("build", "init_capsule") => Role::NewCapsule,
        ("replay", "save") => Role::Arrays,
        ("debug", "ex") | ("check", "suppress") => Role::Text,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::{Arg, CommandFactory, ValueHint, value_parser};
    use std::ffi::OsString;
    use std::path::PathBuf;

    fn may_be_a_path(argument: &Arg) -> bool {
        let takes_values = argument.get_action().takes_values();
        let names = argument.get_value_names().filter(|_| takes_values).unwrap_or_default();
        let words = ["FILE", "DIR", "FOLDER", "PATH", "CAPSULE", "TRACE"];
        let parsers = [value_parser!(PathBuf).type_id(), value_parser!(OsString).type_id()];
        parsers.contains(&argument.get_value_parser().type_id())
            || argument.get_value_hint() != ValueHint::Unknown
            || names.iter().any(|name| words.iter().any(|word| name.contains(word)))
    }

    #[test]
    fn every_path_of_the_twelve_commands_has_its_machine() {
        let cli = crate::Cli::command();
        let has_flag =
            |it: &&clap::Command| it.get_arguments().any(|it| it.get_id() == crate::remote::FLAG);
        let commands = Vec::from_iter(cli.get_subcommands().filter(has_flag));
        assert_eq!(commands.len(), 12);
        for command in commands {
            for id in command.get_arguments().filter(|it| may_be_a_path(it)).map(Arg::get_id) {
                let name = command.get_name();
                assert!(role(name, id.as_str()).is_some(), "give `{id}` of `{name}` a role");
            }
        }
    }
}
