//! What `/proc` says about a process. Any of it may be gone by the time it is read.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::LazyLock;

pub struct Stat {
    pub name: String,
    pub parent: u32,
    pub birth: u64,
    pub virtual_bytes: u64,
    pub resident_bytes: u64,
    /// The minor and the major page faults so far.
    pub faults: [u64; 2],
    /// It has not called `exec` since it was forked.
    pub is_bare_fork: bool,
    /// The raw wait status, if it has ended and its parent has not yet taken that.
    pub zombie_status: Option<i32>,
    pub arguments: std::ops::Range<usize>,
}

fn read(pid: u32, name: &str) -> Option<Vec<u8>> {
    std::fs::read(format!("/proc/{pid}/{name}")).ok()
}

fn read_text(pid: u32, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&read(pid, name)?).into_owned())
}

pub fn stat(pid: u32) -> Option<Stat> {
    const PF_FORKNOEXEC: u64 = 0x40;
    let text = read_text(pid, "stat")?;
    let (name, rest) = text.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<&str> = rest.split_whitespace().collect();
    // Numbered as in proc_pid_stat(5).
    let field = |number: usize| fields.get(number - 3).and_then(|field| field.parse::<u64>().ok());
    let has_ended = fields.first() == Some(&"Z") && field(20) == Some(1);
    Some(Stat {
        name: name.into(),
        parent: field(4)? as u32,
        is_bare_fork: field(9)? & PF_FORKNOEXEC != 0,
        birth: field(22)?,
        virtual_bytes: field(23)?,
        resident_bytes: field(24).unwrap_or(0) * super::page_bytes(),
        faults: [field(10)?, field(12)?],
        arguments: field(48).unwrap_or(0) as usize..field(49).unwrap_or(0) as usize,
        zombie_status: field(52).filter(|_| has_ended).map(|status| status as i32),
    })
}

/// `None` once the process has begun to end.
pub fn program(pid: u32) -> Option<String> {
    Some(std::fs::read_link(format!("/proc/{pid}/exe")).ok()?.to_string_lossy().into_owned())
}

/// The files whose code it has loaded, and its devices. A debugger maps others, only to read them.
pub fn mapped_files(pid: u32) -> Vec<String> {
    let maps = read_text(pid, "maps").unwrap_or_default();
    let is_code = |line: &&str| {
        line.split(' ').nth(1).is_some_and(|rights| rights.contains('x')) || line.contains(" /dev/")
    };
    let mut files: Vec<_> =
        maps.lines().filter(is_code).filter_map(|line| Some(&line[line.find('/')?..])).collect();
    files.dedup();
    files.into_iter().map(str::to_owned).collect()
}

/// The environment with which its program started.
pub fn environment(pid: u32) -> Option<HashMap<String, OsString>> {
    let bytes = read(pid, "environ")?;
    let variable = |entry: &[u8]| {
        let at = entry.iter().position(|&byte| byte == b'=')?;
        Some((
            String::from_utf8_lossy(&entry[..at]).into_owned(),
            OsString::from_vec(entry[at + 1..].to_vec()),
        ))
    };
    Some(bytes.split(|&byte| byte == 0).filter_map(variable).collect())
}

pub fn has_pending_signal(pid: u32, signal: i32) -> Option<bool> {
    let status = read_text(pid, "status")?;
    let pending = status.lines().find_map(|line| line.strip_prefix("ShdPnd:"))?;
    Some(u64::from_str_radix(pending.trim(), 16).ok()? >> (signal - 1) & 1 == 1)
}

pub fn threads(pid: u32) -> impl Iterator<Item = u32> + use<> {
    numbered(&format!("/proc/{pid}/task"))
}

/// The time that one thread has run for. Opening it costs several times more than reading it.
pub struct ThreadClock(File);

/// Not every kernel keeps the scheduler's figures. `stat` has the same in hundredths of a second.
static HAS_SCHEDSTAT: LazyLock<bool> = LazyLock::new(|| {
    let text = std::fs::read_to_string("/proc/thread-self/schedstat");
    text.is_ok_and(|text| text.split_whitespace().any(|figure| figure != "0"))
});

impl ThreadClock {
    pub fn open(pid: u32, thread: u32) -> Option<Self> {
        let name = if *HAS_SCHEDSTAT { "schedstat" } else { "stat" };
        File::open(format!("/proc/{pid}/task/{thread}/{name}")).ok().map(Self)
    }

    /// `None` once the thread has ended.
    pub fn microseconds(&self) -> Option<u64> {
        let mut bytes = [0; 512];
        let length = self.0.read_at(&mut bytes, 0).ok()?;
        let text = String::from_utf8_lossy(&bytes[..length]);
        if *HAS_SCHEDSTAT {
            return Some(text.split(' ').next()?.parse::<u64>().ok()? / 1000);
        }
        let user_and_system = text.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        user_and_system.map(|ticks| Some(ticks.parse::<u64>().ok()? * 10_000)).sum()
    }
}

pub fn thread_name(pid: u32, thread: u32) -> Option<Vec<u8>> {
    Some(read(pid, &format!("task/{thread}/comm"))?.strip_suffix(b"\n")?.to_vec())
}

pub fn host_name() -> String {
    std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim_end().to_owned()
}

fn numbered(folder: &str) -> impl Iterator<Item = u32> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// This process's children, theirs, and so on, without `left_out` and its own.
pub fn descendants(left_out: Option<u32>) -> Vec<u32> {
    // Not every kernel lists children; then each process must be asked for its parent.
    let parents: Option<Vec<_>> = (!Path::new("/proc/thread-self/children").exists())
        .then(|| numbered("/proc").filter_map(|pid| Some((pid, stat(pid)?.parent))).collect());
    let mut family = vec![std::process::id()];
    let mut next = 0;
    while let Some(&pid) = family.get(next) {
        if Some(pid) == left_out {
            family.remove(next);
            continue;
        }
        next += 1;
        match &parents {
            Some(parents) => family.extend(parents.iter().filter(|it| it.1 == pid).map(|it| it.0)),
            None => {
                for thread in threads(pid) {
                    let children =
                        read_text(pid, &format!("task/{thread}/children")).unwrap_or_default();
                    family.extend(
                        children.split_whitespace().filter_map(|child| child.parse::<u32>().ok()),
                    );
                }
            }
        }
    }
    family.split_off(1)
}
