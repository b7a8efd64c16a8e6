//! A command that a test talks to while it runs.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::{eventually, poll};

/// How a command ended, and all that it and its descendants printed.
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{self}");
        self
    }

    #[track_caller]
    pub fn expect_success(self) -> Self {
        self.expect_code(0)
    }

    #[track_caller]
    pub fn expect_stderr(self, wanted: &str) -> Self {
        assert!(self.stderr.contains(wanted), "no {wanted:?} in {self}");
        self
    }

    #[track_caller]
    pub fn expect_stdout(self, wanted: &[&str]) -> Self {
        wanted.iter().for_each(|it| assert!(self.stdout.contains(it), "no {it:?} in\n{self}"));
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        match serde_json::from_str(&self.stdout) {
            Ok(json) => json,
            Err(error) => panic!("stdout is not JSON ({error}): {self}"),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (status, stdout, stderr) = (self.status, &self.stdout, &self.stderr);
        write!(f, "{status}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

/// One output stream, drained by a thread so that the writer never blocks.
struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn new(mut stream: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&bytes);
        let reader = thread::spawn(move || {
            let mut buffer = [0; 1 << 14];
            while let Ok(length @ 1..) = stream.read(&mut buffer) {
                shared.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }

    fn is_closed(&self) -> bool {
        self.reader.is_finished()
    }
}

/// A child that leads its own session. Its process group is killed if a test fails before it ends.
pub struct Running {
    child: Child,
    input: Option<File>,
    stdout: Capture,
    stderr: Capture,
    reaped: bool,
}

impl Running {
    /// Starts `command` with a pipe as its stdin.
    pub fn start(command: Command) -> Self {
        let (theirs, ours) = io::pipe().unwrap();
        Self::spawn(command, theirs.into(), ours.into())
    }

    /// Starts `command` in the foreground of a new terminal, which is its stdin.
    pub fn start_on_terminal(command: Command) -> Self {
        let mut options = File::options();
        options.read(true).write(true).custom_flags(libc::O_NOCTTY);
        let keyboard = options.open("/dev/ptmx").unwrap();
        let flags = libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC;
        // SAFETY: both calls take an open descriptor and no pointer. The descriptor that the second
        // returns is checked, and nothing else owns it.
        let terminal = unsafe {
            assert_eq!(libc::unlockpt(keyboard.as_raw_fd()), 0);
            let peer = libc::ioctl(keyboard.as_raw_fd(), libc::TIOCGPTPEER, flags);
            assert!(peer >= 0, "{}", io::Error::last_os_error());
            OwnedFd::from_raw_fd(peer)
        };
        Self::spawn(command, terminal, keyboard.into())
    }

    fn spawn(mut command: Command, stdin: OwnedFd, input: OwnedFd) -> Self {
        // SAFETY: the closure makes only system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                // Fails harmlessly when stdin is a pipe.
                libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY, 0);
                // A test run that was started in the background inherits these as ignored.
                for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
                    libc::signal(signal, libc::SIG_DFL);
                }
                Ok(())
            });
        }
        command.stdin(stdin);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let spawned = command.spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self {
            input: Some(input.into()),
            stdout: Capture::new(child.stdout.take().unwrap()),
            stderr: Capture::new(child.stderr.take().unwrap()),
            child,
            reaped: false,
        }
    }

    pub fn send(&mut self, text: &str) {
        let input = self.input.as_mut().unwrap();
        input.write_all(text.as_bytes()).unwrap();
    }

    /// Waits until stdout holds `wanted`, and returns all of it so far.
    #[track_caller]
    pub fn wait_for_stdout(&self, wanted: &str) -> String {
        self.wait_for(&self.stdout, wanted)
    }

    /// Waits until stderr holds `wanted`, and returns all of it so far.
    #[track_caller]
    pub fn wait_for_stderr(&self, wanted: &str) -> String {
        self.wait_for(&self.stderr, wanted)
    }

    #[track_caller]
    fn wait_for(&self, capture: &Capture, wanted: &str) -> String {
        poll(|| (capture.is_closed() || capture.text().contains(wanted)).then_some(()));
        let text = capture.text();
        assert!(text.contains(wanted), "no {wanted:?} in\n{}", self.output());
        text
    }

    /// Sends `signal` to the child alone.
    pub fn signal(&self, signal: i32) {
        assert!(kill(self.pid(), signal));
    }

    /// Sends `signal` to the child's whole process group.
    pub fn signal_group(&self, signal: i32) {
        assert!(kill(-self.pid(), signal));
    }

    /// Kills the child alone, and returns once it is dead. Its descendants go on.
    pub fn kill_leader(&self) {
        self.signal(libc::SIGKILL);
        eventually("the killed process is dead", || self.is_zombie());
    }

    /// Closes stdin, then waits as [`Running::wait`] does.
    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        self.input = None;
        self.wait()
    }

    /// Waits, with stdin still open, until the child has ended and nobody holds its output.
    #[track_caller]
    pub fn wait(mut self) -> Outcome {
        let ended = poll(|| {
            let closed = self.stdout.is_closed() && self.stderr.is_closed();
            closed.then(|| self.child.try_wait().unwrap()).flatten()
        });
        let Some(status) = ended else {
            panic!("the command did not end\n{}", self.output());
        };
        self.reaped = true;
        Outcome { status, stdout: self.stdout.text(), stderr: self.stderr.text() }
    }

    fn pid(&self) -> i32 {
        self.child.id().try_into().unwrap()
    }

    fn is_zombie(&self) -> bool {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.pid())).unwrap();
        stat.rsplit_once(") ").unwrap().1.starts_with('Z')
    }

    fn output(&self) -> String {
        let (stdout, stderr) = (self.stdout.text(), self.stderr.text());
        format!("--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Until the child is reaped, its id cannot have gone to another process group.
        if !self.reaped {
            kill(-self.pid(), libc::SIGKILL);
            let _ = self.child.wait();
        }
    }
}

fn kill(target: i32, signal: i32) -> bool {
    // SAFETY: kill takes no pointer.
    unsafe { libc::kill(target, signal) == 0 }
}
