//! One memory of a capsule, with its size and its elements worked out.

use crate::flaw::{Flaw, require};
use crate::npy::Array;
use crate::sequence::Sequence;
use crate::validate::file_bytes;
use crate::{Folder, Pixel};
use ndscope_model::capsule::{Contents, Memory, Scalar, Storage, Type};
use ndscope_model::text;

const MAX_BYTES: u64 = 1 << 40;

/// A scalar, a vector or a pixel. Lanes that are stored beyond `lanes` are padding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Element {
    pub scalar: Scalar,
    pub lanes: usize,
    pub stored_lanes: usize,
}

impl Element {
    pub const BYTE: Self = Self { scalar: Scalar::Uchar, lanes: 1, stored_lanes: 1 };

    pub fn bytes(self) -> u64 {
        (self.scalar.bytes() * self.stored_lanes) as u64
    }

    pub fn name(self) -> String {
        Type { scalar: self.scalar, lanes: self.lanes }.to_string()
    }
}

impl From<Type> for Element {
    fn from(known: Type) -> Self {
        Self { scalar: known.scalar, lanes: known.lanes, stored_lanes: known.stored_lanes() }
    }
}

/// What an argument says of the elements to which it points.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pointee {
    pub element: Option<Element>,
    /// Known for a struct too, once the kernel is built.
    pub bytes: Option<u64>,
    /// False until the manifest or the kernel's signature has named a type.
    pub is_known: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub name: String,
    pub memory: Memory,
    pub bytes: u64,
    /// `None` for structs, and where no type is known.
    pub element: Option<Element>,
    /// For an image.
    pub pixel: Option<Pixel>,
    /// That of the .npy file from which it is filled, if it has one number for each lane.
    pub(crate) shape: Option<Vec<u64>>,
}

impl Block {
    /// `pointee` is that of its first argument.
    pub(crate) fn new(
        folder: &Folder,
        name: &str,
        memory: &Memory,
        pointee: Pointee,
    ) -> Result<Self, Flaw> {
        let key = format!("memory.{name}");
        let sides = [("before", &memory.before), ("after", &memory.after)]
            .map(|(side, contents)| (format!("{key}.{side}"), contents));
        for (key, contents) in &sides {
            if let Some(file) = contents.as_ref().and_then(crate::contents::file_name) {
                file_bytes(folder, file, key)?;
            }
        }
        let image = memory.image.as_ref();
        let pixel = image.map(|it| Pixel::of(it, &format!("{key}.image"))).transpose()?;
        let is_svm_image = pixel.is_some() && memory.storage == Storage::Svm;
        require!(!is_svm_image, format!("{key}.storage"), "an image cannot be in SVM");
        let own = memory.type_name.as_deref().and_then(Type::parse).map(Element::from);
        if let Some(named) = memory.type_name.as_ref().filter(|_| own.is_none()) {
            let problem = format!("`{named}` is not a built-in type, such as float or uint4");
            require!(pointee.element.is_none(), format!("{key}.type"), "{problem}");
        }
        let element = pixel.map(|it| it.element).or(own).or(pointee.element);
        let pointee = match element {
            Some(it) => Pointee { element, bytes: Some(it.bytes()), is_known: true },
            None => pointee,
        };
        let bytes = size(folder, memory, pointee, &key)?;
        let (name, memory) = (name.to_owned(), memory.clone());
        let mut block = Self { name, memory, bytes, element, pixel, shape: None };
        for (key, contents) in sides.iter().rev() {
            if let Some(contents) = contents {
                block.check(folder, contents, pointee, key)?;
            }
        }
        for &[from, to] in block.memory.written.iter().flatten() {
            let key = format!("{key}.written");
            require!(from <= to && to <= bytes, key, "[{from}, {to}] is not within {bytes} bytes");
        }
        Ok(block)
    }

    fn check(
        &mut self,
        folder: &Folder,
        contents: &Contents,
        pointee: Pointee,
        key: &str,
    ) -> Result<(), Flaw> {
        let needed = text::count(self.bytes);
        match contents {
            Contents::Raw { file, xxh64 } => {
                let found = file_bytes(folder, file, key)?;
                let how = if found < self.bytes { "is cut short" } else { "is too long" };
                let has = format!("it has {} bytes, and the memory {needed}", text::count(found));
                require!(found == self.bytes, key, "{file} {how}: {has}");
                let is_hash = xxh64.iter().all(|it| u64::from_str_radix(it, 16).is_ok());
                require!(is_hash, format!("{key}.raw.xxh64"), "expected 16 hexadecimal digits");
            }
            Contents::Npy(file) => {
                let array = array(folder, file, pointee, key)?;
                let (has, shape) = (array.stored_bytes(), array.shape());
                let fills = format!("{file}, of shape {shape:?}, fills {} bytes", text::count(has));
                require!(has == self.bytes, key, "{fills}, and the memory has {needed}");
                self.shape = array.has_every_lane().then(|| shape.to_vec());
            }
            generated => _ = Sequence::new(generated, self.element, self.bytes, key)?,
        }
        Ok(())
    }
}

fn array(folder: &Folder, file: &str, pointee: Pointee, key: &str) -> Result<Array, Flaw> {
    let path = folder.file(file).map_err(|error| Flaw::new(key, error))?;
    let array = Array::open(&path, pointee.element);
    let array = array.map_err(|problem| Flaw::new(key, format!("{file}: {problem}")))?;
    if !pointee.is_known {
        return Err(Flaw::untyped(key, "give the memory a `type`, such as float"));
    }
    Ok(array)
}

fn size(folder: &Folder, memory: &Memory, pointee: Pointee, key: &str) -> Result<u64, Flaw> {
    let times_element = |counts: &[u64]| match pointee.bytes {
        Some(bytes) => Ok(counts.iter().fold(bytes, |product, &it| product.saturating_mul(it))),
        None => Err(Flaw::untyped(
            format!("{key}.count"),
            "the size of an element is not known: give a built-in `type`, or `bytes` instead",
        )),
    };
    let sizes = [
        ("bytes", memory.bytes),
        ("image", memory.image.as_ref().map(|it| times_element(&it.size)).transpose()?),
        ("count", memory.count.map(|count| times_element(&[count])).transpose()?),
    ];
    let mut sizes = sizes.into_iter().filter_map(|(name, bytes)| Some((name, bytes?)));
    let before = format!("{key}.before");
    let (name, bytes) = match (sizes.next(), &memory.before) {
        (Some(given), _) => given,
        (_, Some(Contents::Raw { file, .. })) => ("before", file_bytes(folder, file, &before)?),
        (_, Some(Contents::Npy(file))) => {
            ("before", array(folder, file, pointee, &before)?.stored_bytes())
        }
        _ => return Err(Flaw::new(key, "it has no size: give `count`, `bytes` or `image`")),
    };
    let (key, most) = (format!("{key}.{name}"), text::bytes(MAX_BYTES));
    require!(bytes != 0, key, "a memory cannot be empty; for none, give the argument `null`");
    require!(bytes <= MAX_BYTES, key, "a memory may have {most} at most");
    for (other, theirs) in sizes {
        require!(theirs == bytes, key, "it makes {bytes} bytes, but `{other}` makes {theirs}");
    }
    Ok(bytes)
}
