//! A working folder and an environment of its own for each test.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::{Outcome, Running, Summary, library};

pub const NDSCOPE: &str = env!("CARGO_BIN_EXE_ndscope");

/// Where [`Sandbox::run`] and its relatives put the trace, relative to the sandbox.
pub const TRACE: &str = "trace";

const SHARED: &str = env!("CARGO_TARGET_TMPDIR");

/// Settings of the developer's shell that would change what the tests see.
const NOT_INHERITED: [&str; 12] = [
    "CUDA_INJECTION64_PATH",
    "NVTX_INJECTION64_PATH",
    "NDSCOPE_CUPTI",
    "OPENCL_LAYERS",
    "OCL_ICD_FILENAMES",
    "POCL_DEVICES",
    "TEST_PLATFORM",
    "OMPI_COMM_WORLD_RANK",
    "PMI_RANK",
    "PMIX_RANK",
    "SLURM_PROCID",
    "RANK",
];

/// How ndscope gets into a program on the system's loader.
#[derive(Clone, Copy, Debug)]
pub enum Route {
    Layer,
    Patch,
    Both,
}

impl Route {
    pub const ALL: [Self; 3] = [Self::Layer, Self::Patch, Self::Both];

    pub fn options(self) -> &'static [&'static str] {
        match self {
            Self::Layer => &[],
            Self::Patch | Self::Both => &["--attach", "vendor-folder"],
        }
    }

    pub fn launcher(self) -> &'static [&'static str] {
        match self {
            Self::Layer | Self::Both => &[],
            Self::Patch => &["env", "-u", "OPENCL_LAYERS"],
        }
    }
}

/// The library that PoCL's vendor file names.
pub fn pocl_driver() -> String {
    let vendors = std::env::var("OCL_ICD_VENDORS").unwrap_or("/etc/OpenCL/vendors".into());
    let file = fs::read_to_string(Path::new(&vendors).join("pocl.icd"));
    file.expect("the tests need PoCL").trim().to_owned()
}

pub struct Sandbox {
    folder: TempDir,
    environment: Vec<(String, String)>,
    route: Route,
}

impl Sandbox {
    /// A sandbox whose only platform is PoCL, whatever else is installed.
    pub fn new() -> Self {
        Self::without_drivers().with_driver("pocl", &pocl_driver())
    }

    /// A sandbox whose only device runs each kernel inside its enqueue.
    pub fn synchronous() -> Self {
        Self::new().with_env("POCL_DEVICES", "basic")
    }

    /// A sandbox whose only platform is the mock driver's.
    pub fn mock() -> Self {
        Self::without_drivers()
            .with_driver("mock", &library("mock_driver"))
            .with_env("TEST_PLATFORM", "Mock")
    }

    pub fn without_drivers() -> Self {
        let sandbox = Self {
            folder: TempDir::with_prefix_in("sandbox-", SHARED).unwrap(),
            environment: Vec::new(),
            route: Route::Layer,
        };
        let vendors = sandbox.path("vendors/");
        fs::create_dir(&vendors).unwrap();
        sandbox
            .with_env("OCL_ICD_VENDORS", &vendors)
            .with_env("XDG_CACHE_HOME", &format!("{SHARED}/cache"))
            .with_env("POCL_CACHE_DIR", &format!("{SHARED}/pocl-cache"))
    }

    /// The mock of NVIDIA's OpenCL. Its registers must stay out of the cache that tests share.
    pub fn on_mock_nvidia() -> Self {
        let sandbox = Self::without_drivers().with_driver("nvidia", &library("mock_nvidia"));
        sandbox.with_env("TEST_PLATFORM", "NVIDIA").with_own_cache()
    }

    pub fn with_own_cache(self) -> Self {
        let cache = self.path("cache");
        self.with_env("XDG_CACHE_HOME", &cache)
    }

    pub fn with_driver(self, name: &str, library: &str) -> Self {
        self.write(&format!("vendors/{name}.icd"), &format!("{library}\n"));
        self
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn with_route(mut self, route: Route) -> Self {
        self.route = route;
        self
    }

    /// Adds a layer of the user's own, which keeps the count that [`Sandbox::tally`] reads.
    pub fn with_counting_layer(self) -> Self {
        let tally = self.path("tally");
        self.with_env("OPENCL_LAYERS", &library("counting_layer")).with_env("LAUNCH_TALLY", &tally)
    }

    pub fn tally(&self) -> u64 {
        fs::metadata(self.path("tally")).unwrap().len()
    }

    /// The absolute path of `name` in the sandbox.
    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.folder.path().display())
    }

    pub fn write(&self, name: &str, content: &str) {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Gives an executable another name. A copy would race with other tests' forks, and be "busy".
    pub fn link(&self, executable: &str, name: &str) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::hard_link(executable, &path).unwrap();
        path
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.folder);
        for name in NOT_INHERITED {
            command.env_remove(name);
        }
        command.envs(self.environment.iter().cloned());
        command
    }

    /// Runs a command to its end, without ndscope.
    #[track_caller]
    pub fn native(&self, words: &[&str]) -> Outcome {
        Running::start(self.command(words)).finish()
    }

    /// Runs `ndscope ARGUMENTS` to its end.
    #[track_caller]
    pub fn ndscope(&self, arguments: &[&str]) -> Outcome {
        self.native(&[&[NDSCOPE], arguments].concat())
    }

    /// `ndscope run -o TRACE OPTIONS -- PROGRAM`, on the sandbox's route.
    pub fn run_command(&self, options: &[&str], program: &[&str]) -> Command {
        let (attach, launcher) = (self.route.options(), self.route.launcher());
        let run = [NDSCOPE, "run", "-o", TRACE];
        self.command(&[&run, attach, options, &["--"], launcher, program].concat())
    }

    pub fn start(&self, options: &[&str], program: &[&str]) -> Running {
        Running::start(self.run_command(options, program))
    }

    #[track_caller]
    pub fn run(&self, options: &[&str], program: &[&str]) -> Outcome {
        self.start(options, program).finish()
    }

    /// Runs a program that must succeed, and gives the summary of its trace.
    #[track_caller]
    pub fn record(&self, options: &[&str], program: &[&str]) -> Summary {
        self.run(options, program).expect_success();
        self.summary()
    }

    #[track_caller]
    pub fn summary(&self) -> Summary {
        self.summary_of(TRACE)
    }

    #[track_caller]
    pub fn summary_of(&self, trace: &str) -> Summary {
        let outcome = self.ndscope(&["summary", trace, "--json"]);
        Summary::new(outcome.expect_success().json())
    }
}
