//! Makes a capsule's folder and files, readable by their owner only.

use crate::Error;
use ndscope_model::capsule::{MANIFEST, Manifest};
use serde_json::Value;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

const LINE_WIDTH: usize = 100;

pub struct Writer {
    folder: PathBuf,
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Unwritable { path: path.to_owned(), cause }
}

fn make_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

impl Writer {
    /// Takes a new or an empty folder.
    pub fn create(folder: &Path) -> Result<Self, Error> {
        if folder.join(MANIFEST).exists() {
            return Err(Error::Exists(folder.to_owned()));
        }
        if folder.exists() && !fs::read_dir(folder).is_ok_and(|mut it| it.next().is_none()) {
            return Err(Error::Occupied(folder.to_owned()));
        }
        make_folder(folder).map_err(unwritable(folder))?;
        // Some file systems have no permissions.
        _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
        Ok(Self { folder: folder.to_owned() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The path for the file `name`, whose folder now exists.
    pub fn place(&self, name: &str) -> Result<PathBuf, Error> {
        let path = self.folder.join(name);
        make_folder(path.parent().unwrap_or(&path)).map_err(unwritable(&path))?;
        Ok(path)
    }

    /// The file never holds half of `bytes`.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let (path, draft) = (self.place(name)?, self.folder.join(".draft"));
        let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft);
        file.and_then(|mut file| file.write_all(bytes))
            .and_then(|()| fs::rename(&draft, &path))
            .inspect_err(|_| _ = fs::remove_file(&draft))
            .map_err(unwritable(&path))
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<(), Error> {
        let value = serde_json::to_value(manifest);
        let value = value.map_err(|error| unwritable(&self.folder)(error.into()))?;
        self.write(MANIFEST, format!("{}\n", laid_out(&value, 0, 0)).as_bytes())
    }
}

/// JSON in which whatever fits a line has one. `taken` is the room of its key.
fn laid_out(value: &Value, indent: usize, taken: usize) -> String {
    let (items, [open, close]): (Vec<(String, &Value)>, _) = match value {
        Value::Array(items) => (items.iter().map(|it| (String::new(), it)).collect(), ["[", "]"]),
        Value::Object(keys) => {
            let key = |name: &str| format!("{}: ", Value::from(name));
            (keys.iter().map(|(name, it)| (key(name), it)).collect(), ["{", "}"])
        }
        plain => return plain.to_string(),
    };
    let item = |(key, value): &(String, &Value)| {
        format!("{key}{}", laid_out(value, indent + 2, key.len()))
    };
    let items: Vec<String> = items.iter().map(item).collect();
    let line = format!("{open}{}{close}", items.join(", "));
    if indent != 0 && indent + taken + line.len() < LINE_WIDTH && !line.contains('\n') {
        return line;
    }
    let margin = " ".repeat(indent);
    format!("{open}\n{margin}  {}\n{margin}{close}", items.join(&format!(",\n{margin}  ")))
}
