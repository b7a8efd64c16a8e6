//! Perfetto's own format: one sequence of protobuf packets with track events.

mod interning;
mod messages;

use super::timeline::{self, Canvas, Detail, Length, Owner, Slice, Track, Unit};
use super::{BUFFER_BYTES, Source};
use interning::{Kind, Texts};
use messages::{
    CounterDescriptor, DebugAnnotation, ProcessDescriptor, ThreadDescriptor, TracePacket,
    TrackDescriptor, TrackEvent,
};
use ndscope_model::Process;
use prost::Message;
use std::io::{self, Write};

/// Perfetto's service keeps 1 for itself.
const SEQUENCE: u32 = 2;

pub fn write(source: &mut impl Source, to: impl Write) -> io::Result<()> {
    let mut packets = Packets { to, buffer: Vec::new(), texts: Texts::new() };
    let sequence_flags = messages::SEQ_INCREMENTAL_STATE_CLEARED;
    packets.packet(TracePacket { sequence_flags, ..TracePacket::default() })?;
    let Packets { mut to, buffer, .. } = timeline::draw(source, packets)?;
    to.write_all(&buffer)?;
    to.flush()
}

struct Packets<W> {
    to: W,
    buffer: Vec<u8>,
    texts: Texts,
}

impl<W: Write> Packets<W> {
    fn packet(&mut self, mut packet: TracePacket) -> io::Result<()> {
        packet.trusted_packet_sequence_id = SEQUENCE;
        self.buffer.push(messages::PACKET_KEY);
        packet.encode_length_delimited(&mut self.buffer)?;
        if self.buffer.len() >= BUFFER_BYTES {
            self.to.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    fn track(&mut self, track: Track, descriptor: TrackDescriptor) -> io::Result<()> {
        let descriptor = TrackDescriptor { uuid: track.id.into(), ..descriptor };
        self.packet(TracePacket { track_descriptor: Some(descriptor.into()), ..Default::default() })
    }

    fn event(&mut self, track: Track, at_ns: u64, event: TrackEvent) -> io::Result<()> {
        let uses_texts = event.category_iids.is_some();
        let packet = TracePacket {
            timestamp: Some(at_ns),
            track_event: Some(TrackEvent { track_uuid: track.id.into(), ..event }),
            interned_data: self.texts.unwritten.take(),
            sequence_flags: if uses_texts { messages::SEQ_NEEDS_INCREMENTAL_STATE } else { 0 },
            ..TracePacket::default()
        };
        self.packet(packet)
    }

    fn annotation(&mut self, name: &str, detail: &Detail<'_>) -> DebugAnnotation {
        let (uint_value, (string_value_iid, string_value)) = match detail {
            Detail::Number(number) => (Some(*number), (None, None)),
            Detail::Text(text) => (None, self.texts.refer(Kind::DetailValue, text)),
        };
        let name_iid = self.texts.number(Kind::DetailName, name);
        DebugAnnotation { name_iid, uint_value, string_value, string_value_iid }
    }
}

fn child(owner: Owner, name: &str) -> TrackDescriptor {
    let (Owner::Process(parent) | Owner::Thread(parent, _)) = owner;
    TrackDescriptor { parent_uuid: parent.id.into(), name: name.into(), ..Default::default() }
}

impl<W: Write> Canvas for Packets<W> {
    fn process(&mut self, track: Track, name: &str, process: &Process) -> io::Result<()> {
        let process = Some(ProcessDescriptor {
            pid: track.pid,
            cmdline: process.arguments.clone(),
            legacy_sort_index: process.rank.and_then(|rank| rank.try_into().ok()),
            process_name: name.into(),
        });
        self.track(track, TrackDescriptor { process, ..TrackDescriptor::default() })
    }

    fn thread(&mut self, track: Track, name: &str) -> io::Result<()> {
        let thread = ThreadDescriptor { pid: track.pid, tid: track.id, thread_name: name.into() };
        self.track(track, TrackDescriptor { thread: Some(thread), ..TrackDescriptor::default() })
    }

    fn lane(&mut self, track: Track, owner: Owner, name: &str) -> io::Result<()> {
        self.track(track, child(owner, name))
    }

    fn counter(&mut self, track: Track, owner: Owner, name: &str, unit: Unit) -> io::Result<()> {
        let named = |name: &str| CounterDescriptor { unit_name: name.into(), ..Default::default() };
        let counter = Some(match unit {
            Unit::Bytes => {
                CounterDescriptor { unit: messages::UNIT_SIZE_BYTES, ..Default::default() }
            }
            Unit::Share => named("%"),
            Unit::BytesPerSecond => named("B/s"),
            Unit::PerSecond => named("1/s"),
            Unit::Megahertz => named("MHz"),
            Unit::Watts => named("W"),
            Unit::Celsius => named("°C"),
        });
        self.track(track, TrackDescriptor { counter, ..child(owner, name) })
    }

    fn slice(&mut self, slice: &Slice<'_>) -> io::Result<()> {
        let (name_iid, name) = self.texts.refer(Kind::Name, slice.name);
        let details = slice.details.iter();
        let begin = TrackEvent {
            r#type: match slice.length {
                Length::Instant => messages::TYPE_INSTANT,
                Length::Ns(_) | Length::Open => messages::TYPE_SLICE_BEGIN,
            },
            category_iids: self.texts.number(Kind::Category, slice.category.name()),
            name_iid,
            name,
            debug_annotations: details.map(|(name, it)| self.annotation(name, it)).collect(),
            flow_ids: slice.flows_out.to_vec(),
            terminating_flow_ids: slice.flows_in.to_vec(),
            ..TrackEvent::default()
        };
        self.event(slice.track, slice.start_ns, begin)?;
        let Length::Ns(ns) = slice.length else { return Ok(()) };
        let end = TrackEvent { r#type: messages::TYPE_SLICE_END, ..TrackEvent::default() };
        self.event(slice.track, slice.start_ns + ns, end)
    }

    fn value(&mut self, track: Track, at_ns: u64, value: f64) -> io::Result<()> {
        let (r#type, double_counter_value) = (messages::TYPE_COUNTER, Some(value));
        self.event(track, at_ns, TrackEvent { r#type, double_counter_value, ..Default::default() })
    }
}
