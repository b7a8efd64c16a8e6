//! Puts the launch's program into the capsule.

use ndscope_capsule::{Error, Folder, Places, Sources, Writer, named_files};
use ndscope_format::capture::{self as raw, Build, Bytes, Form, Launch};
use ndscope_format::includes::{Header, as_path, is_word_byte};
use ndscope_model::capsule::{Hex, Manifest, Program};
use ndscope_model::kernel::SourceFile;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

pub const BINARIES: &str = "binary";

/// A manifest's program and origins.
type Stored = (Program, BTreeMap<String, String>);

/// A program, with what leads to its files.
pub struct Subject<'a> {
    program: &'a raw::Program,
    kernel: &'a [u8],
    executable: &'a [u8],
    command_line: &'a [Bytes],
}

impl<'a> From<&'a Launch> for Subject<'a> {
    fn from(Launch { program, kernel, executable, command_line, .. }: &'a Launch) -> Self {
        Self { program, kernel, executable, command_line }
    }
}

impl<'a> From<&'a Build> for Subject<'a> {
    /// A very short file is recognised only by its kernel, so the first is taken for the launched one.
    fn from(Build { program, executable, command_line }: &'a Build) -> Self {
        let words = program.code.split(|&it| !is_word_byte(it)).filter(|it| !it.is_empty());
        let words = words.skip_while(|&it| it != b"kernel" && it != b"__kernel");
        let kernel = words.skip_while(|&it| it != b"void").nth(1).unwrap_or_default();
        Self { program, kernel, executable, command_line }
    }
}

/// A program that is stored once and then copied, since finding its files on the disk takes long.
#[derive(Clone)]
pub struct Template {
    folder: PathBuf,
    stored: Stored,
}

impl Template {
    pub fn create(
        folder: PathBuf,
        subject: &Subject<'_>,
        source_dirs: &[PathBuf],
    ) -> Result<Self, Error> {
        let stored = Writer::create(&folder).and_then(|it| store(&it, subject, source_dirs));
        Ok(Self { stored: stored.inspect_err(|_| _ = fs::remove_dir_all(&folder))?, folder })
    }

    /// That of a launch's distinct kernel, which is stored in `folder` unless it is among `known`.
    pub fn cached(
        known: &mut BTreeMap<u64, Self>,
        folder: &Path,
        launch: &Launch,
        source_dirs: &[PathBuf],
    ) -> Result<Self, Error> {
        Ok(match known.entry(launch.identity) {
            Entry::Occupied(it) => it.get().clone(),
            Entry::Vacant(place) => {
                let folder = folder.join(format!("program-{:x}", launch.identity));
                place.insert(Self::create(folder, &launch.into(), source_dirs)?).clone()
            }
        })
    }

    pub fn files(&self) -> Result<Vec<SourceFile>, Error> {
        let (program, origins) = self.stored.clone();
        let manifest = Manifest { program, origins, ..Manifest::default() };
        named_files(&Folder::open(&self.folder)?, &manifest)
    }

    pub fn copy_into(&self, writer: &Writer) -> Result<Stored, Error> {
        copy(&self.folder, writer.folder())
            .map_err(|cause| Error::Unwritable { path: writer.folder().to_owned(), cause })?;
        Ok(self.stored.clone())
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    DirBuilder::new().recursive(true).mode(0o700).create(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(name))
    })
}

pub fn store(
    writer: &Writer,
    subject: &Subject<'_>,
    source_dirs: &[PathBuf],
) -> Result<Stored, Error> {
    let program_folder = as_path(subject.executable).parent().map(Path::to_owned);
    let places = Places {
        arguments: subject.command_line.iter().skip(1).map(|it| as_path(it).into()).collect(),
        working_folder: as_path(&subject.program.working_folder).into(),
        program_folder,
        source_dirs: source_dirs.to_vec(),
    };
    let mut store = Store {
        writer,
        sources: Sources::new(writer, places),
        kernel: &super::manifest::text(subject.kernel),
        binaries: 0,
    };
    Ok((store.add(subject.program)?, store.sources.finish()))
}

struct Store<'a> {
    writer: &'a Writer,
    sources: Sources<'a>,
    kernel: &'a str,
    binaries: usize,
}

impl Store<'_> {
    fn add(&mut self, program: &raw::Program) -> Result<Program, Error> {
        let options = String::from_utf8_lossy(&program.options);
        let plain = Program { options: Sources::without_paths(&options), ..Program::default() };
        Ok(match program.form {
            Form::Source => {
                let headers = Vec::from_iter(program.headers.iter().map(header));
                self.sources.add(&program.code, &options, &headers, self.kernel)?
            }
            Form::Spirv => {
                let constants = program.constants.iter().map(|it| (it.id, Hex(it.value.to_vec())));
                let spirv = Some(self.add_binary(&program.code, "spv")?);
                Program { spirv, constants: constants.collect(), ..plain }
            }
            Form::Link => {
                let parts = program.parts.iter().map(|part| self.add(part));
                Program { link: parts.collect::<Result<_, _>>()?, ..plain }
            }
            Form::Binary | Form::BuiltIn | Form::Unknown => {
                let head = &program.code[..program.code.len().min(1024)];
                let is_ptx = head.windows(9).any(|word| word == b"\n.version");
                let binary = self.add_binary(&program.code, if is_ptx { "ptx" } else { "bin" })?;
                Program { binary: Some(binary), ..plain }
            }
        })
    }

    fn add_binary(&mut self, code: &[u8], extension: &str) -> Result<String, Error> {
        self.binaries += 1;
        let number = if self.binaries == 1 { String::new() } else { format!("-{}", self.binaries) };
        let name = format!("{BINARIES}/program{number}.{extension}");
        self.writer.write(&name, code).map(|()| name)
    }
}

fn header(header: &raw::Header) -> Header {
    Header {
        name: header.name.to_vec(),
        path: header.path.as_ref().map(|path| as_path(path).to_owned()),
        is_beside: header.is_beside,
        text: header.text.to_vec(),
    }
}
