//! The tables that say who and where: processes, threads, devices, GPUs, queues and sites.

use super::{Batch, Column, Row, Scope, Table, Type, known};
use ndscope_model::sampling::SampledGpu;
use ndscope_model::text::shell_line;
use ndscope_model::{Device, Locate, Process, Queue, SiteId, Thread};

table! {
    PROCESSES, "processes", "recorded process; `exec` begins another", |it: Process, scope|
    process: Integer = scope.process, "its number in this trace, from 1, the oldest first; by rank if each had its own `run`";
    host: Text = known(it.host.as_str()), "the machine's name";
    pid: Integer = known(it.pid), "not unique: `exec` keeps it, and hosts may share it";
    parent_pid: Integer = known(it.parent_pid), "that of its parent";
    rank: Integer = it.rank, "its rank in an MPI, Slurm or PyTorch job";
    program: Text = known(it.program.as_str()), "the path of its executable";
    command_line: Text = command_line(it), "quoted as for a shell";
    start_ns: Integer = known(it.start_ns).filter(|_| scope.has_starts).map(|ns| scope.time(ns)), "when ndscope attached";
    end_ns: Integer = known(it.end_ns).filter(|_| scope.has_starts).map(|ns| scope.time(ns)), "its end, or last sign of life";
    ending: Text = it.ending.name(),
        "`exit`, `_exit`, `exec`, `timeout`, `running`, `unknown`, or a signal such as `SIGSEGV`";
    exit_code: Integer = it.ending.exit_code(), "for `exit` and `_exit`";
    only_annotates: Integer = it.only_annotates,
        "1 if it used NVTX and no device; the summary does not list it";
    complete: Integer = it.is_whole(), "0 if some of its records were dropped or damaged";
    origin_unix_ns: Integer = scope.clock.origin_unix_ns, "the moment from which times count, on the wall clock; NULL for a log";
    clock_error_ns: Integer = scope.clock.error_ns(&it.host),
        "how far its host's wall clock may be off, by the kernel's bound; NULL if nothing synchronises it";
}

fn command_line(process: &Process) -> Option<String> {
    (!process.arguments.is_empty()).then(|| shell_line(&process.arguments))
}

table! {
    THREADS, "threads", "thread that made a call or used the CPU", |it: Thread, scope|
    process: Integer = scope.process, "see `processes`";
    thread: Integer = it.id, "Linux's id for it";
    name: Text = known(it.name.as_str()), "as `top -H` shows it";
}

pub struct DeviceRow<'a> {
    pub device: &'a Device,
    pub gpu: Option<u64>,
}

table! {
    DEVICES, "devices", "device that a process knew", |it: DeviceRow<'_>, scope|
    process: Integer = scope.process, "see `processes`";
    device: Integer = it.device.id, "unique in its process";
    name: Text = it.device.name.as_str(), "as the driver gives it";
    kind: Text = it.device.kind, "such as `GPU` or `CPU`";
    platform: Text = it.device.platform.as_str(), "OpenCL's platform, or CUDA";
    version: Text = it.device.version.as_str(), "what the device supports";
    driver_version: Text = it.device.driver_version.as_str(), "as the driver gives it";
    compute_units: Integer = it.device.compute_units, "CUDA's multiprocessors";
    global_memory_bytes: Integer = it.device.global_memory_bytes, "all of its memory";
    local_memory_bytes: Integer = it.device.local_memory_bytes, "the most for a group";
    max_group_size: Integer = it.device.max_group_size, "the most work-items in a group";
    gpu: Integer = it.gpu, "see `gpus`; NULL unless `run --counters` sampled it";
}

pub struct GpuRow<'a> {
    pub key: u64,
    pub sampled: &'a SampledGpu,
}

table! {
    GPUS, "gpus", "GPU that `run --counters` sampled", |it: GpuRow<'_>, _scope|
    gpu: Integer = it.key, "its number in this trace, from 0";
    name: Text = it.sampled.gpu.name.as_str(), "as its driver gives it";
    host: Text = known(it.sampled.host.as_str()), "the machine's name";
    uuid: Text = it.sampled.gpu.address.uuid_text(), "NVIDIA's, without `GPU-`";
    pci: Text = it.sampled.gpu.address.pci_text(), "its domain, bus and device";
    max_clock_mhz: Integer = it.sampled.gpu.max_clock_mhz, "the highest that it is made for";
}

table! {
    QUEUES, "queues", "OpenCL queue or CUDA stream", |it: Queue, scope|
    process: Integer = scope.process, "see `processes`";
    queue: Integer = it.id, "unique in its process";
    name: Text = it.name(), "such as `queue 4` or `stream 7`";
    device: Integer = known(it.device), "see `devices`";
    in_order: Integer = it.in_order, "0 if its commands may overtake each other";
    stream: Integer = it.stream, "CUDA's number for it, or a log's";
    context: Integer = it.context, "a log's number for its context";
}

pub struct SiteRow<'a> {
    pub site: SiteId,
    pub sites: &'a dyn Locate,
}

table! {
    SITES, "sites", "recorded stack from which calls were made", |it: SiteRow<'_>, scope|
    process: Integer = scope.process, "see `processes`";
    site: Integer = it.site.0, "unique in its process";
    location: Text = it.sites.locate(it.site), "the source line and its caller";
    stack: Text = known(it.sites.stack(it.site).join("\n")), "a frame a line, innermost first";
}
