//! The `ssh` process, and what it says.

use crate::Error;
use crate::linux::signals;
use ndscope_model::text::{printable, shell_word};
use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::str::FromStr;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// Only what a stream of bytes needs. Keys, hosts and their checks are the user's config's matter.
const OPTIONS: [&str; 5] = ["-T", "-e", "none", "-o", "RemoteCommand=none"];
/// A shared connection's master may hold stderr open for good.
const WAIT_FOR_LAST_WORDS: Duration = Duration::from_millis(500);
const LONGEST_LINE: u64 = 4096;

/// What `ssh` takes as its destination.
#[derive(Clone, Debug, PartialEq)]
pub struct Host(String);

impl FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A config may put the name into a ProxyCommand, where old versions of ssh do not quote it.
        let is_odd =
            |it: char| it.is_control() || it.is_whitespace() || "'\"`$;&|<>(){}".contains(it);
        let name = text.rsplit('@').next().unwrap_or_default();
        if text.starts_with('-') || name.starts_with('-') {
            Err("a host's name cannot start with `-`; put ssh's options into ~/.ssh/config".into())
        } else if name.is_empty() || text.contains(is_odd) {
            Err("give [USER@]HOST, a name from ~/.ssh/config, or ssh://HOST:PORT".into())
        } else {
            Ok(Self(text.to_owned()))
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        to.write_str(&shell_word(&self.0))
    }
}

/// When it is dropped, the process is ended.
pub struct Ssh {
    child: Child,
    last_line: Arc<Mutex<String>>,
    /// Closes with ssh's stderr.
    has_said_all: Receiver<()>,
}

/// A line of bounded length, without its end. `None` at the end of the input.
pub fn read_line(input: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    input.take(LONGEST_LINE).read_until(b'\n', &mut line).ok().filter(|&length| length != 0)?;
    Some(printable(String::from_utf8_lossy(&line).trim_end_matches(['\n', '\r'])))
}

impl Ssh {
    pub fn start(host: &Host, command: &str) -> Result<(Self, ChildStdin, ChildStdout), Error> {
        let mut ssh = Command::new("ssh");
        ssh.args(OPTIONS).args(["--", &host.0, command]);
        ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        signals::shelter(&mut ssh);
        let mut child = ssh.spawn().map_err(|cause| {
            Error::Unreachable(format!(
                "cannot start ssh: {cause}\ninstall OpenSSH's client, such as the package openssh-client"
            ))
        })?;
        let streams = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(input), Some(output), Some(messages)) = streams else {
            unreachable!("all are piped")
        };
        let (last_line, (is_saying, has_said_all)) = (Arc::<Mutex<_>>::default(), mpsc::channel());
        let last = last_line.clone();
        // At once, since a line may say how to complete the login.
        std::thread::spawn(move || {
            let mut messages = BufReader::new(messages);
            while let Some(line) = read_line(&mut messages) {
                _ = io::stderr().write_all(format!("{line}\n").as_bytes());
                *last.lock().unwrap_or_else(PoisonError::into_inner) = line;
            }
            drop(is_saying);
        });
        Ok((Self { child, last_line, has_said_all }, input, output))
    }

    /// Its exit status, and its last line on stderr.
    pub fn wait(&mut self) -> (Option<i32>, String) {
        let status = self.child.wait().ok().and_then(|it| it.code());
        self.hear_out();
        (status, self.last_line.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }

    /// So that its words come before ndscope's.
    pub fn hear_out(&self) {
        _ = self.has_said_all.recv_timeout(WAIT_FOR_LAST_WORDS);
    }

    pub fn wait_quietly(&mut self) {
        _ = self.child.wait();
    }
}

impl Drop for Ssh {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_could_be_an_option_or_a_command_is_a_host() {
        for text in ["gpu1", "me@gpu-1.example", "ssh://me@[::1]:2222", "::1", r"DOMAIN\me@gpu"] {
            assert_eq!(text.parse::<Host>().unwrap().0, text);
        }
        for text in ["", "me@", "-V", "-oX=y@gpu", "me@-V", "a b", "a\nb", "$(a)", "a;b"] {
            assert!(text.parse::<Host>().is_err(), "{text}");
        }
    }
}
