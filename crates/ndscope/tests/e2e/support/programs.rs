//! Builds the C programs on demand, once for each version of their sources.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");

/// Named by the sources' hash, so that an edit never meets a stale build.
static BUILDS: LazyLock<PathBuf> = LazyLock::new(|| {
    let entries = fs::read_dir(SOURCES).unwrap();
    let mut sources: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    sources.sort();
    let mut hasher = DefaultHasher::new();
    for source in sources.iter().filter(|source| source.is_file()) {
        (source, fs::read(source).unwrap()).hash(&mut hasher);
    }
    let name = format!("programs-{:016x}", hasher.finish());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
});

/// The path of the executable built from `tests/programs/NAME.c`.
pub fn program(name: &str) -> String {
    // A program that opens the loader itself must not be linked to it as well.
    build(name, name, &["-Wl,--as-needed", "-lOpenCL"])
}

/// As [`program`], with the flags that Open MPI's compiler gives.
pub fn mpi_program(name: &str) -> String {
    let flags = ["--showme:compile", "--showme:link"].map(|question| {
        let answer = Command::new("mpicc").arg(question).output().unwrap();
        String::from_utf8(answer.stdout).unwrap()
    });
    let flags = flags.iter().flat_map(|flags| flags.split_whitespace());
    build(name, name, &Vec::from_iter(flags.chain(["-lOpenCL"])))
}

/// The path of the shared library built from `tests/programs/NAME.c`.
pub fn library(name: &str) -> String {
    build(name, &format!("lib{name}.so"), &["-shared", "-fPIC"])
}

/// As [`program`], with `-fsanitize=SANITIZER`; `None` if the compiler lacks that.
pub fn sanitized_program(name: &str, sanitizer: &str) -> Option<String> {
    let flags = [&format!("-fsanitize={sanitizer}"), "-lOpenCL"];
    try_build(name, &format!("{name}-{sanitizer}"), &flags).ok()
}

pub(super) fn build(name: &str, output_name: &str, flags: &[&str]) -> String {
    try_build(name, output_name, flags)
        .unwrap_or_else(|errors| panic!("cannot build {name}:\n{errors}"))
}

fn try_build(name: &str, output_name: &str, flags: &[&str]) -> Result<String, String> {
    let output = BUILDS.join(output_name);
    // Held until the end, against other threads and other test processes alike.
    let lock = File::create(BUILDS.join(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    if !output.exists() {
        let unfinished = BUILDS.join(format!("{name}.unfinished"));
        let compiler = Command::new("cc")
            .args(["-g", "-Wall", "-Wextra", "-Werror", "-o"])
            .arg(&unfinished)
            .arg(format!("{SOURCES}/{name}.c"))
            .args(flags)
            .args(["-lpthread", "-ldl"])
            .output()
            .expect("the tests need a C compiler named cc");
        if !compiler.status.success() {
            return Err(String::from_utf8_lossy(&compiler.stderr).into_owned());
        }
        fs::rename(unfinished, &output).unwrap();
    }
    Ok(output.into_os_string().into_string().unwrap())
}

/// `NAME.c:LINE` for the line of that program which ends in `// site: MARKER`.
pub fn site(name: &str, marker: &str) -> String {
    let source = fs::read_to_string(format!("{SOURCES}/{name}.c")).unwrap();
    let comment = format!("// site: {marker}");
    let index = source.lines().position(|line| line.ends_with(&comment));
    format!("{name}.c:{}", index.expect("no such site") + 1)
}

/// The file of the OpenCL loader that the programs link.
pub fn system_loader() -> PathBuf {
    let query = "-print-file-name=libOpenCL.so.1";
    let output = Command::new("cc").arg(query).output().unwrap();
    fs::canonicalize(String::from_utf8(output.stdout).unwrap().trim()).unwrap()
}
