//! A real sshd with throw-away keys. The test listens on loopback and starts one for each
//! connection, as inetd would, so it can count the bytes and cut the line.

use std::fs;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use super::{Sandbox, installed_or_skip, skip};

const SSHD: &str = "/usr/sbin/sshd";

#[derive(Default)]
struct Traffic {
    connections: Mutex<Vec<TcpStream>>,
    to_host: AtomicU64,
    from_host: AtomicU64,
    /// The line is cut once `from_host` has passed this, unless it is 0.
    limit: AtomicU64,
    is_over: AtomicBool,
}

pub struct Sshd {
    /// The host's home, with its environment.
    pub home: Sandbox,
    port: u16,
    /// Holds a port on which nothing can listen.
    closed: (TcpStream, TcpListener),
    traffic: Arc<Traffic>,
}

fn script(sandbox: &Sandbox, name: &str, body: &str) {
    // Written by a child: a fork of this process would hold it open, and make it "busy".
    let write = r#"mkdir -p "${0%/*}" && printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod 755 "$0""#;
    sandbox.native(&["sh", "-c", write, &sandbox.path(name), body]).expect_success();
}

impl Sshd {
    /// `None` if the test is skipped.
    pub fn start(home: Sandbox) -> Option<Self> {
        if !Path::new(SSHD).exists() {
            skip("sshd is not installed");
            return None;
        }
        installed_or_skip("ssh").then_some(())?;
        // Only root's sshd needs it, and only root can make it.
        _ = fs::create_dir("/run/sshd");
        let home = home.with_own_cache();
        fs::create_dir(home.path("ssh")).unwrap();
        fs::set_permissions(home.path("ssh"), fs::Permissions::from_mode(0o700)).unwrap();
        let keys =
            "for key in host user stranger; do ssh-keygen -qt ed25519 -N '' -f ssh/$key; done";
        home.native(&["sh", "-ec", keys]).expect_success();
        let (folder, ssh) = (home.path(""), home.path("ssh"));
        let config = format!(
            "HostKey {ssh}/host\nAuthorizedKeysFile {ssh}/user.pub\nStrictModes no\nUsePAM no\n\
             PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\n\
             KexAlgorithms curve25519-sha256\nSetEnv HOME={folder}\nForceCommand {ssh}/login\n"
        );
        home.write("ssh/sshd_config", &config);

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, traffic) = (listener.local_addr().unwrap().port(), Arc::<Traffic>::default());
        let shared = traffic.clone();
        thread::spawn(move || {
            let connections = listener.incoming().map(Result::unwrap);
            connections
                .take_while(|_| !shared.is_over.load(SeqCst))
                .for_each(|it| serve(it, &ssh, &shared));
        });
        let other = TcpListener::bind("127.0.0.1:0").unwrap();
        let closed = (TcpStream::connect(other.local_addr().unwrap()).unwrap(), other);
        Some(Self { home, port, closed, traffic })
    }

    /// Gives `user` an `ssh` that knows this server as `gpu`, as `locked` with a key that it does not
    /// accept, and as `unknown` without its host key. Nothing listens on the port of `closed`.
    ///
    /// Where mounts can be made, the host cannot see the user's folder.
    pub fn admit(&self, user: Sandbox) -> Sandbox {
        let (ssh, port) = (self.home.path("ssh"), self.port);
        let closed = self.closed.0.local_addr().unwrap().port();
        let key = fs::read_to_string(format!("{ssh}/host.pub")).unwrap();
        self.home.write("ssh/known_hosts", &format!("[127.0.0.1]:{port} {key}"));
        let config = format!(
            "Host locked\nIdentityFile {ssh}/stranger\nHost closed\nPort {closed}\n\
             Host unknown\nUserKnownHostsFile /dev/null\nHost * !locked\nIdentityFile {ssh}/user\n\
             Host *\nHostName 127.0.0.1\nPort {port}\nIdentitiesOnly yes\nIdentityAgent none\n\
             BatchMode yes\nUserKnownHostsFile {ssh}/known_hosts\nGlobalKnownHostsFile /dev/null\n\
             RequestTTY force\nRemoteCommand false\n"
        );
        self.home.write("ssh/config", &config);
        let path = std::env::var("PATH").unwrap();
        script(
            &self.home,
            "ssh/bin/ssh",
            &format!("PATH='{path}' exec ssh -F {ssh}/config \"$@\""),
        );
        std::os::unix::fs::symlink(super::NDSCOPE, format!("{ssh}/bin/ndscope")).unwrap();

        let command = self.home.command(&["sh"]);
        let variables = command.get_envs().filter_map(|(name, value)| Some((name, value?)));
        let exports = variables
            .map(|(name, value)| format!("export {}='{}'\n", name.display(), value.display()));
        let (apart, hide) = match self.can_mount() {
            true => ("unshare -rm", format!("mount -t tmpfs hidden {}", user.path(""))),
            false => ("", String::new()),
        };
        let login = format!(
            "[ -n \"$1\" ] || exec {apart} \"$0\" again\n{hide}\ncd\n{}shell=sh\n\
             [ ! -f .login-script ] || . ./.login-script\nexec $shell -c \"$SSH_ORIGINAL_COMMAND\"",
            String::from_iter(exports)
        );
        script(&self.home, "ssh/login", &login);
        user.with_env("PATH", &format!("{ssh}/bin:{path}"))
    }

    /// Whether a login script may use `mount`.
    pub fn can_mount(&self) -> bool {
        let probe = "unshare -rm mount -t tmpfs probe ssh";
        self.home.native(&["sh", "-c", probe]).status.success()
    }

    /// Runs at each login, in the home folder. It may set `shell` to the login shell.
    pub fn set_login_script(&self, text: &str) {
        self.home.write(".login-script", text);
    }

    /// Puts a shell script into the host's home.
    pub fn install(&self, name: &str, body: &str) -> String {
        script(&self.home, name, body);
        self.home.path(name)
    }

    pub fn connections(&self) -> usize {
        self.traffic.connections.lock().unwrap().len()
    }

    /// The bytes to the host and from it, since the last time that this was asked.
    pub fn take_traffic(&self) -> (u64, u64) {
        (self.traffic.to_host.swap(0, SeqCst), self.traffic.from_host.swap(0, SeqCst))
    }

    pub fn cut(&self) {
        self.traffic
            .connections
            .lock()
            .unwrap()
            .iter()
            .for_each(|it| _ = it.shutdown(Shutdown::Both));
    }

    /// Once, when the host has sent so many more bytes.
    pub fn cut_after(&self, bytes: u64) {
        self.take_traffic();
        self.traffic.limit.store(bytes, SeqCst);
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.traffic.is_over.store(true, SeqCst);
        self.cut();
        // Wakes the listener.
        _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn serve(socket: TcpStream, folder: &str, traffic: &Arc<Traffic>) {
    socket.set_nodelay(true).unwrap();
    traffic.connections.lock().unwrap().push(socket.try_clone().unwrap());
    let mut sshd = Command::new(SSHD);
    sshd.args(["-i", "-f", &format!("{folder}/sshd_config"), "-E", &format!("{folder}/log")]);
    let mut sshd =
        sshd.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (input, output) = (sshd.stdin.take().unwrap(), sshd.stdout.take().unwrap());
    let (incoming, shared) = (socket.try_clone().unwrap(), traffic.clone());
    thread::spawn(move || {
        pass(incoming, input, |bytes| {
            shared.to_host.fetch_add(bytes, SeqCst);
            true
        })
    });
    let traffic = traffic.clone();
    thread::spawn(move || {
        pass(output, &socket, |bytes| {
            let total = traffic.from_host.fetch_add(bytes, SeqCst);
            traffic
                .limit
                .fetch_update(SeqCst, SeqCst, |limit| (1..total).contains(&limit).then_some(0))
                .is_err()
        });
        _ = socket.shutdown(Shutdown::Both);
        sshd.wait()
    });
}

/// Copies for as long as `allows` says so of each piece's length.
fn pass(mut from: impl Read, mut to: impl Write, allows: impl Fn(u64) -> bool) {
    let mut piece = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut piece)
        && allows(length as u64)
        && to.write_all(&piece[..length]).is_ok()
    {}
}
