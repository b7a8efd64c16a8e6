//! Leads the calls of a library's exported functions to ours, with nothing preloaded.

use crate::linux::{self, LoadedObject};
use crate::modules::Loaded;
use std::ffi::CStr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const PT_DYNAMIC: u32 = 2;
const DT_NEEDED: usize = 1;
const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const DT_RELACOUNT: usize = 0x6fff_fff9;

/// The words in which modules keep the address of one of `functions`, each with its value. They
/// are looked for in the modules that are linked with a library whose name starts with `library`.
pub fn bound_slots(library: &[u8], functions: &[usize]) -> Vec<(usize, usize)> {
    let mut found = Vec::new();
    linux::visit_loaded_objects(&mut |object| {
        // SAFETY: a relocation's target is a word of the module, which is loaded.
        let value = |slot| (slot, unsafe { (slot as *const usize).read_unaligned() });
        let slots = relocated_words(object, library).into_iter().flatten();
        found.extend(slots.map(value).filter(|(_, value)| functions.contains(value)));
        true
    });
    found
}

/// Replaces each pair's first function by its second: in its symbol table, for modules that bind
/// or look it up later, and with a `library`'s name also where modules are bound to it already.
pub fn redirect(library: Option<&[u8]>, pairs: &[(usize, usize)]) {
    let exported = |&(real, ours): &(usize, usize)| {
        Some((linux::symbol_value_at(real)?, ours.wrapping_sub(Loaded::at(real)?.bias)))
    };
    let reals: Vec<usize> = pairs.iter().map(|pair| pair.0).collect();
    let imported = |(slot, real)| Some((slot, pairs.iter().find(|pair| pair.0 == real)?.1));
    let mut changes: Vec<_> = pairs.iter().filter_map(exported).collect();
    changes.extend(library.into_iter().flat_map(|it| bound_slots(it, &reals)).filter_map(imported));
    changes.retain(|(word, _)| word.is_multiple_of(8));
    changes.sort_unstable();
    // Making memory writable reads the process's whole map, so neighbours share that.
    for near in changes.chunk_by(|a, b| b.0 - a.0 < 1 << 16) {
        linux::while_writable(near[0].0..near[near.len() - 1].0 + 8, || {
            for &(word, value) in near {
                // SAFETY: the word is aligned and writable, and either value is valid in it.
                unsafe { AtomicUsize::from_ptr(word as *mut usize) }.store(value, Relaxed);
            }
        });
    }
}

/// The addresses that the dynamic linker fills with symbols, if `object` needs `library`.
fn relocated_words(object: &LoadedObject, library: &[u8]) -> Option<impl Iterator<Item = usize>> {
    let word = |bytes: &[u8; 8]| usize::from_le_bytes(*bytes);
    let (words, _) = object.bytes(object.segments(PT_DYNAMIC).next()?.1).as_chunks();
    let entries = words.as_chunks().0.iter().map(|[tag, value]| (word(tag), word(value)));
    let entries = entries.take_while(|entry| entry.0 != 0);
    let value = |tag| entries.clone().find(|entry| entry.0 == tag).map(|entry| entry.1);
    // Most dynamic linkers add the bias in place.
    let bias = object.bias;
    let address = |tag| value(tag).map(|at| if at < bias { at + bias } else { at });

    let strings = address(DT_STRTAB)?;
    // SAFETY: the entry is an offset of a C string in the module's table.
    let name = |offset: usize| unsafe { CStr::from_ptr((strings + offset) as *const _) }.to_bytes();
    entries.clone().find(|&(tag, offset)| tag == DT_NEEDED && name(offset).starts_with(library))?;

    let table = |start, size| match address(start).zip(value(size)) {
        // SAFETY: these are the place and size of a table of `Elf64_Rela` in the module.
        Some((at, size)) => unsafe {
            std::slice::from_raw_parts(at as *const [usize; 3], size / 24)
        },
        None => &[],
    };
    let data = table(DT_RELA, DT_RELASZ).iter().skip(value(DT_RELACOUNT).unwrap_or(0));
    let has_symbol = |[_, info, _]: &&[usize; 3]| info >> 32 != 0;
    let all = data.chain(table(DT_JMPREL, DT_PLTRELSZ)).filter(has_symbol);
    Some(all.map(move |[offset, ..]| bias.wrapping_add(*offset)))
}
