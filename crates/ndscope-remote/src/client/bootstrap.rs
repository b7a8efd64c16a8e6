//! From `ssh` to a running agent, on one connection: this side of `bootstrap.sh`.

use super::binary::{Binary, Machine};
use super::ssh::{Host, Ssh, read_line};
use super::{Progress, Watcher};
use crate::Error;
use crate::error::unreadable;
use crate::frame::BLOCK_BYTES;
use crate::linux::signals::{self, Catcher};
use crate::linux::terminal;
use crate::message::GREETING;
use std::io::{BufReader, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::process::{ChildStdin, ChildStdout};

/// Names the folder on the host that takes the place of `~/.cache`.
pub const CACHE: &str = "NDSCOPE_HOST_CACHE";
/// Names an ndscope that is installed on the host.
pub const INSTALLED: &str = "NDSCOPE_HOST_COMMAND";

const SCRIPT: &str = include_str!("bootstrap.sh");
const MARKER: &str = "ndscope-bootstrap-begins";
/// As `ssh` exits when the fault is not the command's.
const SSH_FAILED: i32 = 255;

/// Every login shell reads this alike: its quotes hold no quote, backslash, `!` or line break. The
/// script comes after the marker, so a login script that reads stdin cannot take it.
fn command() -> String {
    format!("exec sh -c 'echo; echo {MARKER}; eval \"$(head -c {})\"'", SCRIPT.len())
}

pub struct Started {
    pub ssh: Ssh,
    pub input: ChildStdin,
    pub output: BufReader<ChildStdout>,
}

struct Bootstrap<'a> {
    host: &'a Host,
    started: Started,
    /// `None` if the host has its own.
    binary: Option<Binary>,
    machine: Option<Machine>,
}

fn setting(variable: &str) -> Result<Vec<u8>, Error> {
    let value = std::env::var_os(variable).unwrap_or_default().into_vec();
    if value.contains(&b'\n') {
        return Err(Error::Other(format!("{variable} must be a path without a line break")));
    }
    Ok(value)
}

pub fn start_agent(host: &Host, watcher: &dyn Watcher) -> Result<Started, Error> {
    let (cache, installed) = (setting(CACHE)?, setting(INSTALLED)?);
    // ssh is killed with this process, and may have turned the echo off for a password.
    let restore = terminal::remember();
    let _catcher = Catcher::start(move |signal| {
        if signal != libc::SIGWINCH {
            restore();
            signals::die_of(signal);
        }
    });
    let (ssh, input, output) = Ssh::start(host, &command())?;
    let started = Started { ssh, input, output: BufReader::new(output) };
    let binary = installed.is_empty().then(Binary::open).transpose()?;
    let identity = binary.as_ref().map_or(String::new(), |it| format!("{} {}", it.hash, it.bytes));
    let mut bootstrap = Bootstrap { host, started, binary, machine: None };

    bootstrap.skip_to(|line| (line == MARKER).then_some(()))?;
    bootstrap.write(SCRIPT.as_bytes());
    // Only now, since some versions of `head` read more than they were asked for.
    let machine = bootstrap.skip_to(|line| line.strip_prefix("machine ").map(Machine::parse))?;
    bootstrap.machine = Some(machine);
    bootstrap.write(&[identity.as_bytes(), &cache, &installed, b""].join(&b'\n'));
    bootstrap.converse(watcher)?;
    Ok(bootstrap.started)
}

impl Bootstrap<'_> {
    /// A failure shows in what is read next.
    fn write(&mut self, bytes: &[u8]) {
        _ = self.started.input.write_all(bytes);
    }

    fn skip_to<T>(&mut self, wanted: impl Fn(&str) -> Option<T>) -> Result<T, Error> {
        let mut last = String::new();
        while let Some(line) = read_line(&mut self.started.output) {
            if let Some(found) = wanted(&line) {
                return Ok(found);
            }
            last = if line.is_empty() { last } else { line };
        }
        Err(self.ended(&last))
    }

    fn converse(&mut self, watcher: &dyn Watcher) -> Result<(), Error> {
        loop {
            let line = self.skip_to(|line| Some(line.to_owned()))?;
            match line.split_once(' ').unwrap_or((&line, "")) {
                _ if line == GREETING => return Ok(()),
                ("missing", _) => match self.misfit() {
                    Some(error) => return Err(error),
                    None => self.write(b"\n"),
                },
                ("ready", _) => self.upload(watcher)?,
                ("failed", what) => {
                    let why = read_line(&mut self.started.output).unwrap_or_default();
                    // The script removes its draft as it ends.
                    while read_line(&mut self.started.output).is_some() {}
                    return Err(self.failed(what, &why));
                }
                ("agent", version) => {
                    return Err(Error::Unreachable(format!(
                        "the ndscope on {} is version {version}, and this is {}\nboth must be the same",
                        self.host,
                        GREETING.trim_start_matches("agent ")
                    )));
                }
                _ => {}
            }
        }
    }

    fn upload(&mut self, watcher: &dyn Watcher) -> Result<(), Error> {
        let Some(Binary { file, path, bytes, .. }) = &self.binary else { return Ok(()) };
        let (what, mut block) = (format!("copying ndscope to {}", self.host), vec![0; BLOCK_BYTES]);
        for done in (0..*bytes).step_by(BLOCK_BYTES) {
            watcher.progress(Some(Progress { what: &what, done, total: *bytes }));
            block.truncate((bytes - done).try_into().unwrap_or(BLOCK_BYTES));
            file.read_exact_at(&mut block, done).map_err(unreadable(path))?;
            if self.started.input.write_all(&block).is_err() {
                break;
            }
        }
        watcher.progress(None);
        Ok(())
    }

    fn misfit(&self) -> Option<Error> {
        let why = self.binary.as_ref()?.misfit(self.machine.as_ref()?)?;
        Some(Error::Unreachable(format!("{} {why}", self.host)))
    }

    fn failed(&self, what: &str, why: &str) -> Error {
        let (host, (step, folder)) = (self.host, what.split_once(' ').unwrap_or((what, "")));
        let elsewhere = format!("set {CACHE} here to another folder on the host");
        // Of a tool's message, only the cause is of use.
        let cause = why.rsplit(": ").next().unwrap_or_default();
        Error::Unreachable(match step {
            "shared" => format!(
                "{folder} on {host} is not yours alone, so nothing is run from it\n\
                 take the others' right to write there with `chmod go-w`, or {elsewhere}"
            ),
            "run" if cause.contains("ermission denied") => format!(
                "programs may not run from {folder} on {host}: its file system seems to be mounted noexec\n{elsewhere}"
            ),
            "run" => format!(
                "this ndscope does not run on {host}: {why}\n\
                 install ndscope there, and give its path in {INSTALLED}"
            ),
            _ => format!(
                "cannot copy ndscope into {folder} on {host}: {cause}\nmake room there, or {elsewhere}"
            ),
        })
    }

    /// Why stdout has ended. `printed` is its last line.
    fn ended(&mut self, printed: &str) -> Error {
        let (host, (status, said)) = (self.host, self.started.ssh.wait());
        let has_failed = status.is_none_or(|it| it == SSH_FAILED);
        Error::Unreachable(match (has_failed, self.machine.is_some()) {
            (true, true) => format!("the connection to {host} was lost before anything was run"),
            (true, false) => format!("cannot log in to {host}: {}", refusal(host, &said)),
            (false, true) if self.binary.is_none() => {
                format!(
                    "the ndscope that {INSTALLED} names did not start on {host}\nit must be a path there, and of this version"
                )
            }
            (false, true) => {
                let plain = format!("ndscope did not start on {host}: {said}");
                return self.misfit().unwrap_or(Error::Unreachable(plain));
            }
            (false, false) => format!(
                "the login on {host} ended without running ndscope's command{}\n\
                 `ssh {host} sh -c true` must work; a forced command or a login script may prevent that",
                if printed.is_empty() { String::new() } else { format!("; it printed: {printed}") }
            ),
        })
    }
}

/// The cause and the next step, from ssh's last words.
fn refusal(host: &Host, said: &str) -> String {
    let known = [
        (
            "Permission denied",
            "it refused the key or the password\ncheck the user's name, and which keys `ssh-add -l` and ~/.ssh/config offer",
        ),
        (
            "Connection refused",
            "nothing listens on its port\ncheck the port, and that sshd runs there",
        ),
        (
            "Host key verification failed",
            "ssh does not trust its host key\ncheck the key with its administrator",
        ),
        ("Could not resolve", "its name is unknown\ncheck the spelling, and ~/.ssh/config"),
    ];
    let cause = known.iter().find(|it| said.contains(it.0)).map_or("ssh failed", |it| it.1);
    format!("{cause}\n--on works once `ssh {host} true` does")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_has_nothing_that_shells_read_differently() {
        let command = command();
        let quoted = command.strip_prefix("exec sh -c '").unwrap().strip_suffix('\'').unwrap();
        assert!(!quoted.contains(['\'', '\\', '!', '\n']));
        assert!(SCRIPT.contains(&format!("\" {} ", crate::AGENT)));
    }
}
