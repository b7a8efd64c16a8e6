//! A command line, taken apart so that it can be put together again for a host.

use super::roles::{Role, role};
use super::route::in_mirror;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches};
use ndscope_capsule::quoted;
use ndscope_format::includes::{FlagKind, as_path, flags};
use ndscope_remote::Site;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Given {
    pub id: String,
    pub role: Role,
    /// With its dashes. `None` for a positional argument.
    flag: Option<String>,
    pub value: Option<OsString>,
}

#[derive(Clone)]
pub struct Line {
    pub name: String,
    /// In the order in which they were typed.
    pub given: Vec<Given>,
    /// What follows `--` is the program, and no other positional argument.
    ends_with_program: bool,
}

impl Given {
    fn of(command: &str, argument: &Arg, value: Option<OsString>) -> Self {
        let (id, long, short) =
            (argument.get_id().as_str(), argument.get_long(), argument.get_short());
        let flag = long.map(|it| format!("--{it}")).or(short.map(|it| format!("-{it}")));
        Self { id: id.to_owned(), role: role(command, id).unwrap_or(Role::Text), flag, value }
    }

    pub fn path(&self) -> &Path {
        Path::new(self.value.as_deref().unwrap_or_default())
    }

    fn on_host(&self, value: &OsStr, site: &Site) -> OsString {
        let (path, mirror) = (Path::new(value), Path::new(&site.mirror));
        match self.role {
            Role::Text | Role::Local | Role::Program => value.into(),
            Role::HostFolder => Path::new(&site.login_folder).join(from_home(path, site)).into(),
            Role::Options => options_in_mirror(&value.to_string_lossy(), mirror).into(),
            _ => in_mirror(path, mirror).into(),
        }
    }
}

impl Line {
    pub fn of(command: &clap::Command, matches: &ArgMatches) -> Self {
        let (name, mut all) = (command.get_name(), Vec::new());
        let is_typed = |it: &&Arg| {
            let id = it.get_id().as_str();
            matches.ids().any(|it| it == id)
                && matches.value_source(id) == Some(ValueSource::CommandLine)
        };
        for argument in command.get_arguments().filter(is_typed) {
            let id = argument.get_id().as_str();
            let values = matches.get_raw(id).into_iter().flatten();
            let values = values.map(|it| argument.get_action().takes_values().then(|| it.into()));
            let indices = matches.indices_of(id).into_iter().flatten();
            all.extend(indices.zip(values.map(|value| Given::of(name, argument, value))));
        }
        all.sort_by_key(|it| it.0);
        Self {
            name: name.to_owned(),
            given: all.into_iter().map(|it| it.1).collect(),
            ends_with_program: command.get_arguments().any(|it| it.get_id() == "command"),
        }
    }

    pub fn has(&self, id: &str) -> bool {
        self.given.iter().any(|it| it.id == id)
    }

    pub fn paths(&self, role: Role) -> impl Iterator<Item = &Path> {
        self.given.iter().filter(move |it| it.role == role).map(Given::path)
    }

    pub fn texts(&self, id: &str) -> impl Iterator<Item = String> {
        self.given.iter().filter(move |it| it.id == id).map(|it| it.path().to_string_lossy().into())
    }

    /// Gives the argument `id` these values in place of its own. `None` stands for a switch.
    pub fn set(
        &mut self,
        id: &str,
        flag: Option<&str>,
        values: impl IntoIterator<Item = Option<OsString>>,
    ) {
        let role = role(&self.name, id).unwrap_or(Role::Text);
        self.given.retain(|it| it.id != id);
        let given = |value| Given { id: id.into(), role, flag: flag.map(Into::into), value };
        self.given.extend(values.into_iter().map(given));
    }

    /// The command, and what it works on.
    pub fn title(&self) -> String {
        let positional = self.given.iter().filter(|it| it.flag.is_none());
        let words = positional.map(|it| it.path().to_string_lossy().into_owned());
        ndscope_model::text::shell_line(&Vec::from_iter(
            [self.name.clone()].into_iter().chain(words),
        ))
    }

    /// Without the subcommand's name.
    pub fn words(&self, site: &Site) -> Vec<OsString> {
        let (mut words, mut last) = (Vec::new(), Vec::new());
        for given in self.given.iter().filter(|it| it.role != Role::Local) {
            match (&given.flag, given.value.as_ref().map(|it| given.on_host(it, site))) {
                // Joined, so that the value may start with a dash.
                (Some(flag), Some(value)) => {
                    words.push(OsString::from_iter([format!("{flag}=").into(), value]))
                }
                (Some(flag), None) => words.push(flag.into()),
                (None, value) if self.ends_with_program && given.role != Role::Program => {
                    words.extend(value)
                }
                (None, value) => last.extend(value),
            }
        }
        if let Some(program) = last.first_mut().filter(|_| self.ends_with_program) {
            // For `ndscope demo`, since the host has no ndscope on its PATH.
            *program = match program == "ndscope" {
                true => site.ndscope.clone(),
                false => from_home(Path::new(program), site).into(),
            };
        }
        words.extend((!last.is_empty()).then(|| "--".into()));
        words.extend(last);
        words
    }
}

/// A `~` that the local shell has left is the host's.
fn from_home(path: &Path, site: &Site) -> PathBuf {
    path.strip_prefix("~").map_or(path.into(), |rest| Path::new(&site.home).join(rest))
}

fn options_in_mirror(options: &str, mirror: &Path) -> String {
    let (mut changed, mut at) = (String::new(), 0);
    for flag in flags(options.as_bytes()) {
        let name = match flag.kind {
            FlagKind::Folder => "-I",
            FlagKind::File => "-include",
            _ => continue,
        };
        let (path, there) = (as_path(&flag.operand), in_mirror(as_path(&flag.operand), mirror));
        if there != path {
            let operand = quoted(&there.to_string_lossy());
            changed += &format!("{}{name} {operand}", &options[at..flag.span.start]);
            at = flag.span.end;
        }
    }
    changed + &options[at..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::CommandFactory;

    /// The host's words, which must be a good command line again.
    fn on_host(typed: &[&str]) -> String {
        let site = Site {
            job: String::new(),
            mirror: "/m".into(),
            login_folder: "/login".into(),
            home: "/home".into(),
            ndscope: "/cache/ndscope".into(),
        };
        let cli = crate::Cli::command().no_binary_name(true);
        let matches = cli.clone().get_matches_from(typed);
        let (name, matches) = matches.subcommand().unwrap();
        let words = Line::of(cli.find_subcommand(name).unwrap(), matches).words(&site);
        cli.try_get_matches_from([name.into()].iter().chain(&words)).unwrap();
        words.join(OsStr::new("|")).into_string().unwrap()
    }

    #[test]
    fn each_path_is_spelt_for_its_machine() {
        let typed = ["run", "--on", "h", "-o", "t", "--report", "-Cdata", "~/app", "--on", "/x"];
        assert_eq!(on_host(&typed), "--directory=/login/data|--|/home/app|--on|/x");
        let typed =
            ["capture", "-o", "/no/c", "--force", "-C", "~/a", "--", "ndscope", "--", "ndscope"];
        assert_eq!(
            on_host(&typed),
            "--output=/m/no/c|--force|--directory=/home/a|--|/cache/ndscope|--|ndscope"
        );
        let typed = ["build", "--options", "-DA=/a -I/no/inc -I near -w", "-D=", "--", "-k.cl"];
        assert_eq!(on_host(&typed), "--options=-DA=/a -I /m/no/inc -I near -w|-D=|--|-k.cl");
    }

    #[test]
    fn order_lists_and_optional_values_are_kept() {
        let typed = ["debug", "--ex", "run", "-x", "/no/s", "a", "--ex=-p", "/no/b"];
        assert_eq!(on_host(&typed), "--ex=run|-x=/m/no/s|a|--ex=-p|/m/no/b");
        assert_eq!(on_host(&["check", "c", "--only", "races,nan"]), "c|--only=races|--only=nan");
        assert_eq!(on_host(&["counters", "--list"]), "--list=");
    }
}
