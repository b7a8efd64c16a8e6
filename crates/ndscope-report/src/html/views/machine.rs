//! What was run, how, and on what.

use super::{Data, View};
use crate::html::widgets::Column::{Number, Text};
use crate::html::widgets::{Cell, Fact, Facts, Html, Table, within};
use crate::verdict::ending;
use askama::Template;
use ndscope_analysis::ProcessRow;
use ndscope_model::text::{bytes, count, duration, shell_line};
use ndscope_model::{Device, Limits, Machine};

pub const VIEW: View = View::new("machine", "Machine", render);

const DEVICES_BYTES: usize = 30_000;

#[derive(Template)]
#[template(path = "views/machine.html")]
struct MachineView<'a> {
    data: &'a Data<'a>,
    run: Facts,
    host: Option<Facts>,
    devices: Vec<Html>,
    processes: Table,
}

fn render(data: &Data<'_>) -> Option<Html> {
    if data.is_imported() {
        return None;
    }
    let view = MachineView {
        data,
        run: run(data),
        host: data.summary.machine.as_ref().map(host),
        devices: within(DEVICES_BYTES, data.summary.devices.iter().map(device)),
        processes: processes(data),
    };
    Some(Html::of(&view))
}

fn run(data: &Data<'_>) -> Facts {
    const WHY: &str = "the trace has no manifest";
    let (run, runs) = (data.info.runs.first(), data.info.runs.len() as u64);
    Facts::list([
        Fact::new("Command", shell_line(&data.summary.command)),
        Fact::or_unknown("Started", run.map(|run| date(run.started_unix_ms)), WHY),
        Fact::new("Host", run.map_or("", |run| &run.host)),
        Fact::new("Folder", run.map_or("", |run| &run.directory)),
        Fact::or_unknown("Flags of run", run.map(|run| flags(&run.limits)), WHY),
        Fact::new("Runs", if runs > 1 { count(runs) } else { String::new() })
            .note("this page describes the first"),
        Fact::new("Trace", data.trace).note(if data.info.is_live {
            "still being written"
        } else if data.info.is_early_copy {
            "copied while it was being written"
        } else {
            ""
        }),
    ])
}

fn flags(limits: &Limits) -> String {
    let time = |flag, ns: Option<u64>| ns.map(|ns| format!("{flag} {}", duration(ns)));
    let flags = [
        time("--timeout", limits.timeout_ns),
        time("--delay", limits.delay_ns),
        time("--duration", limits.duration_ns),
        limits.time_every.map(|every| format!("--time-every {every}")),
        limits.max_bytes.map(|size| format!("--max-size {}", bytes(size))),
        limits.no_calls.then(|| "--no-calls".into()),
        limits.profiler_api.then(|| "--profiler-api".into()),
        limits.stacks.then(|| "--stacks".into()),
        limits.hash_outputs.then(|| "--hash-outputs".into()),
        time("--counters --counters-interval", limits.sample_interval_ns),
    ];
    flags.into_iter().flatten().reduce(|all, flag| all + " " + &flag).unwrap_or("none".into())
}

fn host(machine: &Machine) -> Facts {
    Facts::list([
        Fact::new("System", &machine.system),
        Fact::new("Linux kernel", &machine.kernel),
        Fact::new("Processor", &machine.processor),
        Fact::new("Cores", count(machine.cores.into())).note("that the program may use"),
        Fact::new("Memory", bytes(machine.memory_bytes)),
        Fact::new("GPUs", machine.gpus.join(", ")),
    ])
}

fn device(device: &Device) -> Facts {
    let if_known =
        |value, show: fn(u64) -> String| if value == 0 { String::new() } else { show(value) };
    let facts = [
        Fact::new("Name", &device.name).note(device.kind),
        Fact::new("Platform", &device.platform),
        Fact::new("Version", &device.version),
        Fact::new("Driver", &device.driver_version),
        Fact::new("Compute units", if_known(device.compute_units, count)),
        Fact::new("Global memory", if_known(device.global_memory_bytes, bytes)),
        Fact::new("Largest allocation", if_known(device.max_allocation_bytes, bytes)),
        Fact::new("Local memory", if_known(device.local_memory_bytes, bytes)).note("for a group"),
        Fact::new("Largest group", if_known(device.max_group_size, count)),
    ];
    let unit = device.multiprocessor.map(|unit| {
        let [threads, groups, registers] =
            [unit.max_threads, unit.max_groups, unit.registers].map(|it| count(it.into()));
        let shared = bytes(unit.shared_bytes.into());
        let holds =
            format!("{threads} threads, {groups} blocks, {registers} registers, {shared} shared");
        Fact::new("Each unit holds", holds)
    });
    Facts::list(facts.into_iter().chain(unit))
}

fn processes(data: &Data<'_>) -> Table {
    let row = |process: &ProcessRow| {
        let plain = |number: u32| Cell::number(number.into(), |it| it.to_string());
        let is_well = process.exit_code.map_or(process.ending.is_voluntary(), |code| code == 0);
        [
            Cell::code(&process.program),
            Cell::text(&process.host),
            plain(process.pid),
            process.rank.map(plain).unwrap_or_default(),
            Cell::number(process.peak_memory_bytes, bytes),
            Cell::text(ending(&process.ending)).class(if is_well { "" } else { "fault" }),
        ]
    };
    let columns = [
        Text("Program"),
        Text("Host"),
        Number("Pid"),
        Number("Rank"),
        Number("Peak device memory"),
        Text("Ending"),
    ];
    Table::new(columns, data.summary.processes.iter().map(row)).rest(data.every_row())
}

/// "2024-02-29 13:05 UTC".
pub fn date(unix_ms: u64) -> String {
    const DAYS_IN_400_YEARS: u64 = 146_097;
    let (days, minutes) = (unix_ms / 86_400_000, unix_ms / 60_000 % 1440);
    let (mut year, mut month) = (1970 + days / DAYS_IN_400_YEARS * 400, 1);
    let mut day = days % DAYS_IN_400_YEARS;
    while let Some(later) = day.checked_sub(days_in(year, month)) {
        (year, month, day) = (year + month / 12, month % 12 + 1, later);
    }
    format!("{year}-{month:02}-{:02} {:02}:{:02} UTC", day + 1, minutes / 60, minutes % 60)
}

fn days_in(year: u64, month: u64) -> u64 {
    match month {
        2 => 28 + u64::from(year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 })),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[cfg(test)]
mod tests {
    use super::date;

    #[test]
    fn dates_follow_the_calendar() {
        assert_eq!(date(0), "1970-01-01 00:00 UTC");
        assert_eq!(date(1_709_211_900_000), "2024-02-29 13:05 UTC");
        assert_eq!(date(4_107_542_400_000), "2100-03-01 00:00 UTC");
        assert!(date(u64::MAX).starts_with("584556019-"));
    }
}
