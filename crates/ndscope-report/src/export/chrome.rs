//! Chrome's Trace Event Format, an event a line. Its only tracks are threads, so each lane is one.

use super::timeline::{self, Canvas, Category, Detail, Length, Owner, Slice, Track, Unit};
use super::{BUFFER_BYTES, Source, json};
use ndscope_model::Process;
use rustc_hash::FxHashMap;
use std::io::{self, BufWriter, Write};

pub fn write(source: &mut impl Source, to: impl Write) -> io::Result<()> {
    let mut to = BufWriter::with_capacity(BUFFER_BYTES, to);
    to.write_all(br#"{"displayTimeUnit":"ns","traceEvents":["#)?;
    let events = Events { to, is_empty: true, counters: FxHashMap::default() };
    let Events { mut to, .. } = timeline::draw(source, events)?;
    to.write_all(b"\n]}\n")?;
    to.flush()
}

struct Events<W> {
    to: W,
    is_empty: bool,
    counters: FxHashMap<Track, (String, Unit)>,
}

impl<W: Write> Events<W> {
    fn raw(&mut self, text: &str) -> io::Result<()> {
        self.to.write_all(text.as_bytes())
    }

    /// Leaves the event open for more keys.
    fn begin(&mut self, phase: &str, track: Track, name: &str, at_ns: u64) -> io::Result<()> {
        let is_first = std::mem::take(&mut self.is_empty);
        self.raw(if is_first { "\n{\"ph\":\"" } else { ",\n{\"ph\":\"" })?;
        self.raw(phase)?;
        self.raw(r#"","name":"#)?;
        json::string(&mut self.to, name)?;
        self.raw(r#","pid":"#)?;
        json::integer(&mut self.to, track.pid)?;
        self.raw(r#","tid":"#)?;
        json::integer(&mut self.to, track.id)?;
        self.raw(r#","ts":"#)?;
        self.microseconds(at_ns)
    }

    fn microseconds(&mut self, ns: u64) -> io::Result<()> {
        json::integer(&mut self.to, ns / 1000)?;
        let digit = |unit: u64| b'0' + (ns / unit % 10) as u8;
        self.to.write_all(&[b'.', digit(100), digit(10), digit(1)])
    }

    fn details(&mut self, details: &[(&str, Detail<'_>)]) -> io::Result<()> {
        for (index, (name, detail)) in details.iter().enumerate() {
            self.raw(if index == 0 { r#","args":{""# } else { r#",""# })?;
            self.raw(name)?;
            self.raw(r#"":"#)?;
            match detail {
                Detail::Number(number) => json::integer(&mut self.to, *number)?,
                Detail::Text(text) => json::string(&mut self.to, text)?,
            }
        }
        self.raw(if details.is_empty() { "}" } else { "}}" })
    }

    fn name(&mut self, track: Track, what: &str, name: &str) -> io::Result<()> {
        self.begin("M", track, what, 0)?;
        self.details(&[("name", Detail::Text(name.into()))])
    }

    /// It belongs to the slice that begins at its time.
    fn flow(&mut self, phase: &str, slice: &Slice<'_>, id: u64) -> io::Result<()> {
        self.begin(phase, slice.track, "flow", slice.start_ns)?;
        self.raw(r#","cat":"flow","id":"#)?;
        json::integer(&mut self.to, id)?;
        self.raw(if phase == "f" { r#","bp":"e"}"# } else { "}" })
    }
}

fn owned_name(owner: Owner, name: &str) -> String {
    match owner {
        Owner::Process(_) => name.into(),
        Owner::Thread(_, thread) => format!("thread {thread} {name}"),
    }
}

impl<W: Write> Canvas for Events<W> {
    fn process(&mut self, track: Track, name: &str, process: &Process) -> io::Result<()> {
        let track = Track { id: track.pid, ..track };
        if let Some(rank) = process.rank {
            self.begin("M", track, "process_sort_index", 0)?;
            self.details(&[("sort_index", Detail::Number(rank.into()))])?;
        }
        self.name(track, "process_name", name)
    }

    fn thread(&mut self, track: Track, name: &str) -> io::Result<()> {
        if name.is_empty() { Ok(()) } else { self.name(track, "thread_name", name) }
    }

    fn lane(&mut self, track: Track, owner: Owner, name: &str) -> io::Result<()> {
        self.name(track, "thread_name", &owned_name(owner, name))
    }

    fn counter(&mut self, track: Track, owner: Owner, name: &str, unit: Unit) -> io::Result<()> {
        self.counters.insert(track, (owned_name(owner, name), unit));
        Ok(())
    }

    fn slice(&mut self, slice: &Slice<'_>) -> io::Result<()> {
        // Each launch is one `X` event, and a range with a kernel's name is none.
        let (phase, duration_ns, end_ns) = match (slice.category, slice.length) {
            (_, Length::Open) => ("B", None, None),
            (Category::Range | Category::Process, Length::Instant) => ("i", None, None),
            (Category::Range, Length::Ns(ns)) => ("B", None, Some(slice.start_ns + ns)),
            (_, Length::Instant) => ("X", Some(0), None),
            (_, Length::Ns(ns)) => ("X", Some(ns), None),
        };
        self.begin(phase, slice.track, slice.name, slice.start_ns)?;
        if let Some(ns) = duration_ns {
            self.raw(r#","dur":"#)?;
            self.microseconds(ns)?;
        }
        self.raw(if phase == "i" { r#","s":"t","cat":"# } else { r#","cat":"# })?;
        json::string(&mut self.to, slice.category.name())?;
        self.details(slice.details)?;
        if let Some(end_ns) = end_ns {
            self.begin("E", slice.track, slice.name, end_ns)?;
            self.details(&[])?;
        }
        slice.flows_in.iter().try_for_each(|&id| self.flow("f", slice, id))?;
        slice.flows_out.iter().try_for_each(|&id| self.flow("s", slice, id))
    }

    fn value(&mut self, track: Track, at_ns: u64, value: f64) -> io::Result<()> {
        let (name, unit) = self.counters[&track].clone();
        self.begin("C", Track { id: track.pid, ..track }, &name, at_ns)?;
        self.raw(match unit {
            Unit::Bytes => r#","args":{"bytes":"#,
            Unit::Share => r#","args":{"percent":"#,
            Unit::BytesPerSecond => r#","args":{"bytes_per_second":"#,
            Unit::PerSecond => r#","args":{"per_second":"#,
            Unit::Megahertz => r#","args":{"megahertz":"#,
            Unit::Watts => r#","args":{"watts":"#,
            Unit::Celsius => r#","args":{"celsius":"#,
        })?;
        json::real(&mut self.to, value)?;
        self.raw("}}")
    }
}
