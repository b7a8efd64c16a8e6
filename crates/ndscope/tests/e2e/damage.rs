//! Traces that are cut, damaged or made up. `NDSCOPE_FUZZ_CASES` and `NDSCOPE_FUZZ_SEED` make
//! these tests a longer fuzzing run.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fs;
use std::path::PathBuf;

use ndscope_analysis::diff::{Diff, Durations, Side};
use ndscope_analysis::{Summary, Totals};
use ndscope_format::layout::{self, chunk, header, word};
use ndscope_report::html;
use ndscope_trace::{Trace, process_files};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::fixtures::FIXTURES;
use crate::support::{Contents, Sandbox, TRACE, program};

/// Far more than any trace here can justify.
const MAX_ALLOCATION: usize = 4 << 20;
/// A page takes ten times longer than a summary.
const CASES_FOR_EACH_PAGE: u32 = 6;

thread_local! {
    static LARGEST_ALLOCATION: Cell<usize> = const { Cell::new(0) };
}

struct Measured;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Measured {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.set(LARGEST_ALLOCATION.get().max(layout.size()));
        // SAFETY: as the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Measured = Measured;

struct Sample {
    sandbox: Sandbox,
    file: PathBuf,
    bytes: Vec<u8>,
}

impl Sample {
    fn record(name: &str, arguments: &[&str]) -> Self {
        let sandbox = Sandbox::new();
        sandbox.run(&[], &[&[program(name).as_str()], arguments].concat());
        let file = process_files(sandbox.path(TRACE).as_ref()).next().unwrap();
        Self { bytes: fs::read(&file).unwrap(), file, sandbox }
    }

    /// Each process of a fixture, alone in a trace.
    fn of_fixture(name: &str) -> impl Iterator<Item = Self> {
        let paths: Vec<_> = process_files(format!("{FIXTURES}/{name}").as_ref()).collect();
        assert!(!paths.is_empty());
        paths.into_iter().map(|path| {
            let (sandbox, name) = (Sandbox::without_drivers(), format!("{TRACE}/only.ndp"));
            sandbox.write(&name, "");
            Self { bytes: fs::read(path).unwrap(), file: sandbox.path(&name).into(), sandbox }
        })
    }

    /// Reads the trace with `bytes` as its process's file, all the way to the terminal's text.
    fn read(&self, bytes: &[u8]) -> (Contents, bool) {
        fs::write(&self.file, bytes).unwrap();
        let trace = Trace::open(self.sandbox.path(TRACE).as_ref()).unwrap();
        LARGEST_ALLOCATION.set(0);
        let contents = Contents::of(&trace);
        assert!(LARGEST_ALLOCATION.get() < MAX_ALLOCATION);

        let summary = Summary::new(&trace.info, trace.fold(Totals::default));
        let view = ndscope_report::View { trace: None, all: true, styled: false };
        let text =
            ndscope_report::summary(&summary, &view) + &ndscope_report::json(&summary).unwrap();
        assert!(!text.contains(|character: char| character.is_control() && character != '\n'));
        (contents, summary.findings.iter().any(|finding| finding.id == "trace-damaged"))
    }

    /// Makes a page, and a diff with itself, of what was last [read](Self::read).
    fn show_in_every_way(&self) {
        let trace = Trace::open(self.sandbox.path(TRACE).as_ref()).unwrap();
        let options = html::Options { window: 0..u64::MAX, with_source: true };
        let page = html::folds(&trace.info, &options);
        let mut folds = (Totals::default(), (page, Durations::default()));
        trace.fold_in_order(&mut folds);
        let (totals, (page, durations)) = folds;
        let summary = &Summary::new(&trace.info, vec![totals]);
        let side = Side { info: &trace.info, summary, durations: &durations };
        assert!(Diff::new(side, side).kernels.iter().all(|kernel| !kernel.exceeds(0.0)));
        let page = html::page(&html::Context { summary, info: &trace.info, trace: TRACE }, page);
        assert!(page.trim_end().ends_with("</html>"));
    }

    /// The offset and the bytes in use of each chunk.
    fn chunks(&self) -> Vec<(usize, usize)> {
        let mut chunks = Vec::new();
        let mut offset = word(&self.bytes, header::FIRST_CHUNK) as usize;
        while let Some(bytes) = self.bytes.get(offset..).filter(|rest| !rest.is_empty()) {
            chunks.push((offset, word(bytes, chunk::SEAL) as u32 as usize));
            offset += (word(bytes, chunk::MAGIC_AND_SIZE) >> 32) as usize;
        }
        chunks
    }

    /// As a killed ndscope leaves a file: with no checksum to stop damage before the decoder.
    fn unsealed(&self) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        bytes[8 * header::CHECKSUM..][..8].fill(0);
        self.chunks().iter().for_each(|(offset, _)| bytes[offset + 8 * chunk::SEAL..][..8].fill(0));
        bytes
    }
}

fn runner() -> TestRunner {
    let setting = |name, usual| std::env::var(name).map_or(usual, |value| value.parse().unwrap());
    let (cases, seed) = (setting("NDSCOPE_FUZZ_CASES", 150), setting("NDSCOPE_FUZZ_SEED", 5));
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(seed.into()),
        failure_persistence: None,
        ..Config::default()
    })
}

fn names(contents: &Contents) -> Vec<&'static str> {
    contents.calls.iter().map(|call| call.name).collect()
}

#[test]
fn a_trace_cut_at_any_byte_opens_as_far_as_it_is_whole() {
    let sample = Sample::record("launches", &["300", "10"]);
    let (whole, warned) = sample.read(&sample.bytes);
    assert!(!warned && whole.commands.len() == 300);
    let check = |cuts: [Index; 2]| {
        let mut cuts = cuts.map(|cut| cut.index(sample.bytes.len()));
        cuts.sort_unstable();
        let [(shorter, short_warned), (longer, long_warned)] =
            cuts.map(|cut| sample.read(&sample.bytes[..cut]));
        prop_assert!(short_warned && long_warned);
        prop_assert!(
            names(&whole).starts_with(&names(&longer))
                && names(&longer).starts_with(&names(&shorter))
        );
        Ok(())
    };
    runner().run(&any::<[Index; 2]>(), check).unwrap();
    // One byte less costs at most the last record.
    let (almost, warned) = sample.read(&sample.bytes[..sample.bytes.len() - 1]);
    assert!(warned && almost.calls.len() + 1 >= whole.calls.len());
}

#[test]
fn a_changed_byte_is_noticed_and_costs_only_its_chunk() {
    let sample = Sample::record("launches", &["300", "10"]);
    let whole = sample.read(&sample.bytes).0;
    let parts: Vec<_> = [(0, header::BYTES)].into_iter().chain(sample.chunks()).collect();
    assert!(parts.len() >= 4);
    let check = |(part, place, in_header, flip): (Index, Index, bool, u8)| {
        let &(offset, used) = part.get(&parts);
        let mut bytes = sample.bytes.clone();
        bytes[offset + place.index(if in_header { chunk::HEADER_BYTES } else { used })] ^= flip;
        let (contents, warned) = sample.read(&bytes);
        prop_assert!(warned);
        prop_assert!(contents.calls.len() <= whole.calls.len());
        // No call takes fewer than eight bytes; a header that cannot be decoded costs all.
        prop_assert!(offset == 0 || contents.calls.len() + used / 8 + 1 >= whole.calls.len());
        Ok(())
    };
    runner().run(&(any::<Index>(), any::<Index>(), any::<bool>(), 1..=255_u8), check).unwrap();
}

#[test]
fn mangled_records_cause_no_panic_and_no_huge_allocation() {
    let programs: [(_, &[_]); 4] =
        [("commands", &["events"]), ("failures", &[]), ("leaks", &[]), ("memory", &[])];
    let recorded = programs.into_iter().map(|(name, arguments)| Sample::record(name, arguments));
    for sample in
        recorded.chain(["format-1.1", "format-1.2"].into_iter().flat_map(Sample::of_fixture))
    {
        let (chunks, unsealed) = (sample.chunks(), sample.unsealed());
        assert_eq!(names(&sample.read(&unsealed).0), names(&sample.read(&sample.bytes).0));
        // Everything but the magic number and the version, which refuse the file.
        let parts: Vec<_> = [(16, 400)].into_iter().chain(chunks).collect();
        let huge_number = Just([[0xff; 9].as_slice(), &[1]].concat());
        let patch = prop_oneof![
            prop::collection::vec(any::<u8>(), 1..3),
            prop::collection::vec(0..48_u8, 1),
            huge_number
        ];
        let cases = Cell::new(0_u32);
        let check = |patches: Vec<(Index, Index, Vec<u8>)>| {
            let mut bytes = unsealed.clone();
            for (part, place, patch) in patches {
                let &(offset, used) = part.get(&parts);
                bytes[offset + place.index(used)..]
                    .iter_mut()
                    .zip(patch)
                    .for_each(|(byte, new)| *byte = new);
            }
            prop_assert!(sample.read(&bytes).0.processes.len() <= 1);
            if cases.replace(cases.get() + 1).is_multiple_of(CASES_FOR_EACH_PAGE) {
                sample.show_in_every_way();
            }
            Ok(())
        };
        runner()
            .run(&prop::collection::vec((any::<Index>(), any::<Index>(), patch), 1..12), check)
            .unwrap();
    }
}

#[test]
fn records_of_unknown_kinds_are_skipped_and_counted() {
    let sample = Sample::record("launches", &["10"]);
    let mut bytes = sample.unsealed();
    // The first record of a chunk names its thread; its kind follows its length.
    bytes[sample.chunks()[0].0 + chunk::HEADER_BYTES + 1] = 200;
    let (contents, warned) = sample.read(&bytes);
    assert_eq!(
        (contents.commands.len(), contents.processes[0].unknown_records, warned),
        (10, 1, false)
    );
    sample.sandbox.summary().expect_finding("newer-records");
}

#[test]
fn a_newer_major_version_is_refused_and_a_newer_minor_one_is_read() {
    let sample = Sample::record("launches", &["10"]);
    let with_version = |major: u64, minor: u64| {
        let mut bytes = sample.unsealed();
        bytes[8 * header::VERSION..][..8].copy_from_slice(&(major | minor << 32).to_le_bytes());
        fs::write(&sample.file, bytes).unwrap();
    };
    with_version(layout::MAJOR_VERSION, 7);
    sample.sandbox.summary().assert_all_timed(10);
    with_version(layout::MAJOR_VERSION + 1, 0);
    sample.sandbox.ndscope(&["summary", TRACE]).expect_code(2).expect_stderr("newer ndscope");
}

#[test]
fn a_cut_or_missing_manifest_costs_no_call() {
    let sample = Sample::record("launches", &["10"]);
    let mut files =
        fs::read_dir(sample.sandbox.path(TRACE)).unwrap().map(|entry| entry.unwrap().path());
    let manifest = files.find(|path| path.extension().unwrap() == "json").unwrap();
    let text = fs::read(&manifest).unwrap();
    for cut in (0..text.len()).step_by(37) {
        fs::write(&manifest, &text[..cut]).unwrap();
        let (contents, warned) = sample.read(&sample.bytes);
        assert!(warned && contents.commands.len() == 10, "cut at {cut}");
    }
    fs::remove_file(manifest).unwrap();
    let (contents, warned) = sample.read(&sample.bytes);
    assert!(warned && contents.commands.len() == 10);
}
