//! The times of the launches around the captured one, which reading its memory did not disturb.

use ndscope_model::{Command, Fold, Process};

type Sizes = ([u64; 3], Option<[u64; 3]>);

/// A capture times only those launches.
#[derive(Default)]
pub struct Launches {
    pid: u32,
    /// The pid and the command, the kernel, its sizes and its time.
    timed: Vec<((u32, u64), String, Sizes, u64)>,
}

impl Fold for Launches {
    fn start(&mut self, process: &Process) {
        self.pid = process.pid;
    }

    fn command(&mut self, command: &Command) {
        let launch = command.launch.as_ref().filter(|_| command.call.starts_with("cl"));
        if let Some((launch, times)) = launch.zip(command.outcome.times()) {
            let sizes = (launch.global, launch.local);
            self.timed.push((
                (self.pid, command.id),
                command.name().into(),
                sizes,
                times.duration_ns,
            ));
        }
    }
}

impl Launches {
    /// Of the other launches that have the name and the sizes of this process's command.
    pub fn median_beside(&self, captured: (u32, u64)) -> Option<u64> {
        let (_, name, sizes, _) = self.timed.iter().find(|it| it.0 == captured)?;
        let alike =
            self.timed.iter().filter(|it| it.0 != captured && (&it.1, &it.2) == (name, sizes));
        let mut times: Vec<u64> = alike.map(|it| it.3).collect();
        times.sort_unstable();
        times.get(times.len().checked_sub(1)? / 2).copied()
    }
}
