//! Reads the memory back after a launch: to compare it, to keep it, or to save it.

use super::Failure;
use super::memory::{Memory, Pristine, chunks};
use super::messages::Kept;
use super::storage::Bench;
use ndscope_capsule::{Block, Capsule, Comparer, Error, NpyWriter, Source};
use ndscope_format::xxh64::Xxh64;
use ndscope_model::capsule::{Comparison, Tolerance};
use std::collections::HashSet;
use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};

const MAX_NAME_LENGTH: usize = 100;

impl Memory {
    /// Shows each chunk of a block to `visit`, with its position, and gives the block's XXH64.
    fn read(
        &self,
        bench: &Bench,
        at: usize,
        mut visit: impl FnMut(u64, &mut [u8]) -> Result<(), Failure>,
    ) -> Result<u64, Failure> {
        let (storage, mut chunk) = (&self.residents[at].storage, Vec::new());
        let mut hash = Xxh64::default();
        for range in chunks(&self.plan.blocks[at], storage) {
            chunk.resize((range.end - range.start) as usize, 0);
            storage.read(bench, range.start, &mut chunk)?;
            hash.update(&chunk);
            visit(range.start, &mut chunk)?;
        }
        Ok(hash.finish())
    }

    /// Whether a block with this XXH64 has changed, which is now known for sure.
    fn settle(&mut self, at: usize, hash: u64) -> bool {
        let resident = &mut self.residents[at];
        resident.is_dirty = hash != resident.hash;
        resident.is_dirty
    }

    pub fn compare(
        &mut self,
        bench: &Bench,
        capsule: &Capsule,
        reference: Option<&(PathBuf, Vec<Kept>)>,
        tolerance: Tolerance,
    ) -> Result<Comparison, Failure> {
        let (mut comparison, mut filled) = (Comparison::default(), Vec::new());
        for at in 0..self.residents.len() {
            let block = &self.plan.blocks[at];
            let open = |contents| Source::open(capsule, block, contents);
            let mut source = match reference.map(|(path, kept)| (path, &kept[at])) {
                None => block.memory.after.as_ref().map(|it| open(Some(it))).transpose()?,
                Some((_, kept)) if kept.bytes != block.bytes => {
                    let problem =
                        format!("`{}` has another size than in the reference", block.name);
                    return Err(Failure::Mismatch(problem));
                }
                Some((_, Kept { start: None, .. })) => Some(open(block.memory.before.as_ref())?),
                Some((path, &Kept { start: Some(start), bytes })) => {
                    Some(Source::part_of(path, start, bytes)?)
                }
            };
            let (mut comparer, mut expected) =
                (Comparer::new(&self.plan, at, tolerance), Vec::new());
            let elements = || self.plan.views_of(at).filter_map(|view| view.element);
            let mut unpadded =
                elements().any(|it| it.lanes != it.stored_lanes).then(Xxh64::default);
            let mut is_blank = true;
            let hash = self.read(bench, at, |position, actual| {
                is_blank = is_blank && actual.iter().all(|&byte| byte == 0);
                if let Some(source) = &mut source {
                    expected.resize(actual.len(), 0);
                    source.fill(&mut expected)?;
                    comparer.feed(position, &expected, actual);
                }
                if let Some(unpadded) = &mut unpadded {
                    comparer.blank_padding(position, actual);
                    unpadded.update(actual);
                }
                Ok(())
            })?;
            comparison.compared.extend(comparer.finish().filter(|_| source.is_some()));
            comparison.hashes.push((block.name.clone(), unpadded.map_or(hash, |it| it.finish())));
            if !is_blank && self.plan.views_of(at).any(|view| view.is_writable) {
                filled.push(block.name.clone());
            }
            self.settle(at, hash);
        }
        let stays = |it: &Block| it.memory.after.is_some() && it.memory.after == it.memory.before;
        let is_idle = self.changed().next().is_none()
            || reference.is_none() && self.plan.blocks.iter().all(stays);
        comparison.idle = (is_idle && !self.residents.is_empty()).then_some(filled);
        comparison.compared.sort_by_key(|it| it.argument.unwrap_or(usize::MAX));
        if comparison.difference().is_some() {
            // A kernel that is wrong may have written anywhere, and must not spoil the next.
            self.residents.iter_mut().for_each(|it| it.pristine = Pristine::Unneeded);
        }
        Ok(comparison)
    }

    /// Writes the blocks that have changed into the file, one after another.
    pub fn keep(&mut self, bench: &Bench, path: &Path) -> Result<Vec<Kept>, Failure> {
        let file = File::options().write(true).open(path)?;
        let (mut kept, mut end) = (Vec::new(), 0);
        for at in 0..self.residents.len() {
            let hash = self.read(bench, at, |_, _| Ok(()))?;
            let (bytes, start) = (self.plan.blocks[at].bytes, self.settle(at, hash).then_some(end));
            if start.is_some() {
                self.read(bench, at, |position, chunk| {
                    Ok(file.write_all_at(chunk, end + position)?)
                })?;
                end += bytes;
            }
            kept.push(Kept { bytes, start });
        }
        Ok(kept)
    }

    /// Writes `NAME.before.npy` and `NAME.after.npy` for each argument, and `NAME.expected.npy`
    /// where the capsule expects a change.
    pub fn save(
        &self,
        bench: &Bench,
        capsule: &Capsule,
        folder: &Path,
    ) -> Result<Vec<String>, Failure> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
        let real = made.and_then(|()| folder.canonicalize());
        let real = real.map_err(|cause| Error::Unwritable { path: folder.to_owned(), cause })?;
        let (mut files, mut taken) = (Vec::new(), HashSet::new());
        for view in self.plan.views() {
            let (stem, memory) =
                (stem(&view.name, &mut taken), &self.plan.blocks[view.block].memory);
            let expected = (memory.after.is_some() && memory.after != memory.before)
                .then_some(("expected", Some(&memory.after)));
            let sides =
                [("before", Some(&memory.before)), ("after", None)].into_iter().chain(expected);
            files.extend(
                sides.map(|(side, contents)| (format!("{stem}.{side}.npy"), view, contents)),
            );
        }
        let own = capsule.data_files();
        if let Some((name, ..)) = files.iter().find(|(name, ..)| own.contains(&real.join(name))) {
            let path = folder.join(name);
            let problem = format!("{} is one of the capsule's own files", path.display());
            return Err(Failure::Unusable(format!("{problem}\nsave into another folder")));
        }
        for (name, view, contents) in &files {
            let (block, storage) =
                (&self.plan.blocks[view.block], &self.residents[view.block].storage);
            let mut writer = NpyWriter::create(&folder.join(name), block, view)?;
            if let Some(contents) = contents {
                let (mut source, mut chunk) =
                    (Source::open(capsule, block, contents.as_ref())?, Vec::new());
                for range in chunks(block, storage) {
                    chunk.resize((range.end - range.start) as usize, 0);
                    source.fill(&mut chunk)?;
                    writer.feed(range.start, &chunk)?;
                }
            } else {
                self.read(bench, view.block, |position, chunk| Ok(writer.feed(position, chunk)?))?;
            }
            writer.finish()?;
        }
        Ok(files.into_iter().map(|(name, ..)| name).collect())
    }
}

/// A harmless start of a file's name, unlike those that are `taken` even where case is ignored.
fn stem(name: &str, taken: &mut HashSet<String>) -> String {
    let plain = name.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
    let plain: String = plain.take(MAX_NAME_LENGTH).collect();
    let numbered = (2..).map(|number| format!("{plain}_{number}"));
    let mut stems = std::iter::once(plain.clone()).chain(numbered);
    stems.find(|it| !it.is_empty() && taken.insert(it.to_lowercase())).unwrap_or_default()
}
