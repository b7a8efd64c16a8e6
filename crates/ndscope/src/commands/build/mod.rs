mod attempt;
mod init;
mod subject;

use super::devices::with_advice;
use super::probe::{self, Listing};
use crate::output::Output;
use crate::{terminal, values};
use anyhow::{anyhow, bail, ensure};
use attempt::Attempt;
use clap::ValueHint;
use ndscope_analysis::build::{DeviceBuild, Status};
use ndscope_device::{Device, Error, Platform};
use ndscope_report::Page;
use std::io::Write;
use std::path::{Path, PathBuf};
use subject::Subject;

#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C, SPIR-V, or a capsule
    #[arg(value_hint = ValueHint::AnyPath)]
    file: PathBuf,
    /// An index, gpu, cpu, part of a name, or all [default: all; with -o or --init-capsule, the first GPU]
    #[arg(long, value_name = "D")]
    device: Option<String>,
    /// The compiler's options; for a capsule, in place of its own
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    options: Option<String>,
    /// Define a macro; may be repeated
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for headers here; may be repeated
    #[arg(short = 'I', value_name = "FOLDER", value_parser = values::folder, value_hint = ValueHint::DirPath)]
    folders: Vec<PathBuf>,
    /// List only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The group size for occupancy, such as 16x16 [default: the kernel's or capsule's own, or 256]
    #[arg(long, visible_alias = "group-size", value_name = "SIZES", value_parser = values::sizes)]
    local: Option<values::Sizes>,
    /// What a kernel's __local arguments take together, for occupancy
    #[arg(long, value_name = "BYTES", value_parser = values::size)]
    local_bytes: Option<u64>,
    /// Save the driver's binary, which is PTX on NVIDIA; - is stdout
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,
    /// Write a capsule for the kernel, with guessed sizes and arguments
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    init_capsule: Option<PathBuf>,
    /// Give up on a compiler after this long
    #[arg(long, value_name = "SECS", default_value = "300", value_parser = values::positive_seconds)]
    timeout: u64,
    /// Print each driver's whole log in place of its errors and warnings
    #[arg(long)]
    log: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let subject = Subject::read(arguments)?;
    let mut output = arguments.output.as_deref().map(|it| output(it, &subject)).transpose()?;
    init::check(arguments, &subject)?;
    let is_stdout_taken = arguments.output.as_deref() == Some(Path::new("-"));
    ensure!(!(is_stdout_taken && arguments.json), "--json and `-o -` cannot share stdout");
    let show = |fill: &dyn Fn(&mut Page)| {
        let mut page = Page::new(!is_stdout_taken && terminal::is_styled(&std::io::stdout()));
        fill(&mut page);
        match page.into_text() {
            _ if arguments.json => Ok(()),
            text if is_stdout_taken => {
                terminal::print_on_stderr(&text);
                Ok(())
            }
            text => terminal::print(&text),
        }
    };

    let platforms = platforms()?;
    let (mut builds, mut capsule) = (Vec::<DeviceBuild>::new(), None);
    for (platform, device) in devices(arguments, &subject, &platforms)? {
        let mut attempt = Attempt::run(arguments, &subject, platform, device)?;
        show(&|page| {
            builds.last().into_iter().for_each(|_| page.line(""));
            ndscope_report::build::device(page, &attempt.build, &builds, arguments.log);
        })?;
        if attempt.build.status == Status::Built {
            if let Some(output) = output.take() {
                attempt.save(output)?;
            }
            if let Some(folder) = &arguments.init_capsule {
                let made = init::write(folder, arguments, &subject, &mut attempt)?;
                show(&|page| {
                    ndscope_report::build::skeleton(page, folder, &made.manifest, &made.remarks)
                })?;
                capsule = Some(folder.to_string_lossy());
            }
        }
        builds.push(attempt.build);
    }
    if arguments.json {
        let file = arguments.file.to_string_lossy();
        terminal::print_json(
            &serde_json::json!({ "file": file, "devices": builds, "capsule": capsule }),
        )?;
    }
    let status = |build: &DeviceBuild| match build.status {
        Status::Built if build.problem.is_none() => terminal::DONE,
        Status::Failed => terminal::FINDING,
        _ => terminal::COULD_NOT,
    };
    Ok(builds.iter().map(status).max().unwrap_or(terminal::COULD_NOT))
}

fn output(path: &Path, subject: &Subject) -> anyhow::Result<Output> {
    let is_read = |found: PathBuf| {
        subject.prepared.files.iter().any(|file| file.canonicalize().is_ok_and(|it| it == found))
            || subject
                .capsule
                .as_ref()
                .is_some_and(|it| it.path.canonicalize().is_ok_and(|it| it == found))
    };
    let problem = "it is one of the files that are built; choose another name";
    ensure!(!path.canonicalize().is_ok_and(is_read), "cannot write {}: {problem}", path.display());
    Output::create(path)
}

fn platforms() -> anyhow::Result<Vec<Platform>> {
    match probe::list(None) {
        Listing::Platforms(platforms) => Ok(platforms),
        Listing::NoLoader => Err(with_advice(Error::NoLoader("libOpenCL.so.1 is missing".into()))),
        Listing::NoPlatform => Err(with_advice(Error::NoPlatform)),
        Listing::Failed(why) => Err(anyhow!("{why}\n`ndscope doctor` tries each driver alone")),
    }
}

fn devices<'a>(
    arguments: &Arguments,
    subject: &Subject,
    platforms: &'a [Platform],
) -> anyhow::Result<Vec<(&'a Platform, &'a Device)>> {
    let all = platforms.iter().flat_map(|it| it.devices.iter().map(move |device| (it, device)));
    let all = Vec::from_iter(all);
    let needs_one = arguments.output.is_some() || arguments.init_capsule.is_some();
    match arguments.device.as_deref() {
        _ if all.is_empty() => Err(with_advice(Error::NoDevice(None))),
        Some("all") if needs_one && all.len() > 1 => {
            bail!("-o and --init-capsule are for one device\nname it with --device")
        }
        Some("all") => Ok(all),
        None if !needs_one && !subject.has_binary() => Ok(all),
        wanted => Ok(vec![ndscope_device::choose(platforms, wanted, subject.device())?]),
    }
}

impl Attempt {
    fn save(&mut self, output: Output) -> anyhow::Result<()> {
        let binary =
            self.compiler()?.binary().map_err(|why| anyhow!("no binary was saved: {why}"))?;
        ensure!(!binary.is_empty(), "no binary was saved: the driver hands out none");
        // PTX is text, but for the NUL at its end.
        let end = binary.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let is_text =
            binary[..end].iter().all(|it| it.is_ascii_graphic() || it.is_ascii_whitespace());
        let bytes = if is_text { &binary[..end] } else { &binary };
        ensure!(
            is_text || !output.is_terminal(),
            "this driver's binary is not text; give -o a file"
        );
        output.write(|mut file| file.write_all(bytes))
    }
}
