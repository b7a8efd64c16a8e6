//! A process's place in a parallel job, from the variables that launchers set.

use crate::xxh64::Xxh64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rank {
    pub launcher: &'static str,
    pub number: u32,
    /// How many the job has, if its launcher says.
    pub of: Option<u32>,
    /// At least so many are on this host, if its launcher says.
    pub on_host: Option<u32>,
    /// The same for all ranks of the job.
    pub job: u64,
    /// False if the launcher's next job may have the same `job`.
    pub job_is_unique: bool,
    /// How often the launcher has started the job's ranks anew.
    pub restarts: u32,
    /// Names the one torchrun that has started it, also in a later attempt.
    pub agent: Option<u64>,
}

struct Launcher {
    name: &'static str,
    /// It tells this launcher from others that set the same `rank`.
    mark: Option<&'static str>,
    rank: &'static str,
    /// The first that is set counts.
    sizes: &'static [&'static str],
    sizes_on_host: &'static [&'static str],
    /// Only what no two ranks can differ in, since a rank of another job is refused.
    job: &'static [&'static str],
    job_is_unique: bool,
}

const PORT: &str = "MASTER_PORT";
/// One count for each node, such as `4(x3),2`.
const SLURM_TASKS: &str = "SLURM_STEP_TASKS_PER_NODE";

const TORCHRUN: Launcher = Launcher {
    name: "torchrun",
    mark: Some("TORCHELASTIC_RUN_ID"),
    rank: "RANK",
    sizes: &["WORLD_SIZE"],
    sizes_on_host: &["LOCAL_WORLD_SIZE"],
    // Its users choose the id, or leave it as "none". Jobs that share a host differ in the port.
    job: &["TORCHELASTIC_RUN_ID", PORT],
    job_is_unique: false,
};

/// Launchers nest, and a rank inherits the outer one's variables. So the inner ones come first.
const LAUNCHERS: [Launcher; 6] = [
    TORCHRUN,
    Launcher {
        name: "Open MPI",
        mark: None,
        rank: "OMPI_COMM_WORLD_RANK",
        sizes: &["OMPI_COMM_WORLD_SIZE"],
        sizes_on_host: &["OMPI_COMM_WORLD_LOCAL_SIZE"],
        job: &["PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"],
        job_is_unique: true,
    },
    Launcher {
        name: "PMIx",
        mark: None,
        rank: "PMIX_RANK",
        sizes: &["PMI_SIZE", "SLURM_STEP_NUM_TASKS"],
        sizes_on_host: &[SLURM_TASKS],
        job: &["PMIX_NAMESPACE"],
        job_is_unique: true,
    },
    Launcher {
        name: "PMI",
        mark: None,
        rank: "PMI_RANK",
        sizes: &["PMI_SIZE"],
        sizes_on_host: &["MPI_LOCALNRANKS"],
        job: &["PMI_JOBID", "FLUX_JOB_ID", "PALS_APID"],
        job_is_unique: true,
    },
    Launcher { name: "RANK", mark: None, job: &[PORT], ..TORCHRUN },
    Launcher {
        name: "Slurm",
        mark: None,
        rank: "SLURM_PROCID",
        sizes: &["SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"],
        sizes_on_host: &[SLURM_TASKS],
        job: &["SLURM_JOB_ID", "SLURM_STEP_ID"],
        job_is_unique: true,
    },
];

/// Slurm numbers its batch, extern and interactive steps from here.
const FIRST_SPECIAL_STEP: u32 = 0xffff_fff0;

impl Rank {
    pub fn of_this_process() -> Option<Self> {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    pub fn from_variables(get: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let number = |name: &str| get(name)?.parse::<u32>().ok();
        let mut marked = LAUNCHERS.iter().filter(|it| it.mark.is_none_or(|it| get(it).is_some()));
        let (launcher, rank) = marked.find_map(|it| Some((it, number(it.rank)?)))?;
        // A batch script or a shell is task 0 of an allocation whose other tasks nobody starts.
        let is_alone = launcher.rank == "SLURM_PROCID"
            && match number("SLURM_STEP_ID") {
                Some(step) => step >= FIRST_SPECIAL_STEP || get("SLURM_PTY_PORT").is_some(),
                None => get("ENVIRONMENT").is_some_and(|it| it == "BATCH"),
            };
        let size = launcher.sizes.iter().find_map(|name| number(name));
        let of = if is_alone { Some(1) } else { size }.filter(|&size| rank < size);
        let counts = launcher.sizes_on_host.iter().find_map(|name| get(name)).unwrap_or_default();
        let counts = counts.split(',').filter_map(|it| it.split('(').next()?.parse().ok());
        let of_torchrun = |name| launcher.mark.and_then(|_| number(name));
        // A restart may move the job to another port.
        let may_restart = of_torchrun("TORCHELASTIC_MAX_RESTARTS").is_some_and(|it| it != 0);
        let names = launcher.job.iter().filter(|&&name| name != PORT || !may_restart);
        let values: Vec<_> = names.filter_map(|name| get(name)).collect();
        // Each torchrun makes a folder of its own, with one for each attempt in it.
        let agent = launcher.mark.and_then(|_| get("TORCHELASTIC_ERROR_FILE"));
        let agent = agent.as_ref().and_then(|file| file.rsplit_once("/attempt_"));
        let key = format!("{}\0{}\0{}", launcher.name, of.unwrap_or(0), values.join("\0"));
        Some(Self {
            launcher: launcher.name,
            number: rank,
            of,
            on_host: counts.min(),
            job: Xxh64::of(key.as_bytes()),
            job_is_unique: launcher.job_is_unique && !values.is_empty(),
            restarts: of_torchrun("TORCHELASTIC_RESTART_COUNT").unwrap_or(0),
            agent: agent.map(|(folder, _)| Xxh64::of(folder.as_bytes())),
        })
    }

    pub fn has_peers(&self) -> bool {
        self.of != Some(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rank(variables: &str) -> Option<Rank> {
        let pairs = || variables.split(' ').filter_map(|pair| pair.split_once('='));
        Rank::from_variables(|name| Some(pairs().find(|pair| pair.0 == name)?.1.to_owned()))
    }

    #[test]
    fn the_innermost_launcher_gives_the_rank() {
        const SLURM: &str = "SLURM_PROCID=1 SLURM_NTASKS=2 SLURM_JOB_ID=7 SLURM_STEP_ID=0";
        for (inner, wanted) in [
            ("", ("Slurm", 1, Some(2))),
            ("OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 PMIX_RANK=5", ("Open MPI", 5, Some(8))),
            ("PMIX_RANK=1 RANK=9 WORLD_SIZE=16 TORCHELASTIC_RUN_ID=x", ("torchrun", 9, Some(16))),
            ("PMI_RANK=3 PMI_SIZE=4", ("PMI", 3, Some(4))),
            ("RANK=3 WORLD_SIZE=2", ("RANK", 3, None)),
            ("RANK=first", ("Slurm", 1, Some(2))),
        ] {
            let found = rank(&format!("{inner} {SLURM}")).unwrap();
            assert_eq!((found.launcher, found.number, found.of), wanted, "{inner}");
        }
        assert_eq!(rank("WORLD_SIZE=4 RANK=-1"), None);
    }

    #[test]
    fn a_batch_script_or_a_shell_under_slurm_has_no_peers() {
        let has_peers = |more: &str| {
            rank(&format!("SLURM_PROCID=0 SLURM_NTASKS=8 {more}")).unwrap().has_peers()
        };
        assert!(!has_peers("ENVIRONMENT=BATCH"));
        assert!(!has_peers("SLURM_STEP_ID=4294967290"));
        assert!(!has_peers("SLURM_STEP_ID=0 SLURM_PTY_PORT=40000"));
        assert!(has_peers("ENVIRONMENT=BATCH SLURM_STEP_ID=0"));
    }

    #[test]
    fn ranks_share_a_job_and_steps_do_not() {
        let job = |task: u32, step: u32| {
            rank(&format!("SLURM_PROCID={task} SLURM_JOB_ID=7 SLURM_STEP_ID={step}")).unwrap().job
        };
        assert_eq!(job(0, 1), job(5, 1));
        assert_ne!(job(0, 1), job(0, 2));
    }

    #[test]
    fn the_port_tells_jobs_of_torchrun_apart_unless_they_may_restart() {
        let job = |port: u32, restarts: u32| {
            let own = format!("MASTER_PORT={port} TORCHELASTIC_MAX_RESTARTS={restarts}");
            rank(&format!("RANK=0 TORCHELASTIC_RUN_ID=none {own}")).unwrap().job
        };
        assert_ne!(job(29500, 0), job(29501, 0));
        assert_eq!(job(29500, 3), job(29501, 3));
    }

    #[test]
    fn a_host_has_at_least_the_fewest_tasks_of_any_node() {
        let on_host = |more: &str| rank(&format!("SLURM_PROCID=0 {more}")).unwrap().on_host;
        assert_eq!(on_host("SLURM_STEP_TASKS_PER_NODE=8(x3),4(x2),6"), Some(4));
        assert_eq!(on_host("LOCAL_WORLD_SIZE=8"), None);
    }
}
