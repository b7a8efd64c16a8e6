//! Images' formats, by OpenCL's names.

use crate::Element;
use crate::flaw::{Flaw, require};
use ndscope_format::opencl::constants::{self as cl, Group};
use ndscope_model::capsule::{Image, Scalar};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pixel {
    /// OpenCL's number for the order of the channels.
    pub order: u32,
    /// OpenCL's number for their type.
    pub channel: u32,
    pub element: Element,
    /// For a format that packs its channels into one integer: the bits that are in use.
    pub packed: Option<u64>,
}

fn number(name: &str) -> u32 {
    let found = Group::Name.members().iter().find(|(known, _)| *known == name);
    found.map_or(0, |&(_, number)| number as u32)
}

impl Pixel {
    // The names are OpenCL's own.
    #[allow(non_upper_case_globals)]
    pub(crate) fn of(image: &Image, key: &str) -> Result<Self, Flaw> {
        let (order, channel) = (number(&image.order), number(&image.channel));
        let unknown = |part, name, examples| {
            let problem = format!("`{name}` is not one of OpenCL's names, such as {examples}");
            Err(Flaw::new(format!("{key}.{part}"), problem))
        };
        let (lanes, stored_lanes) = match order {
            cl::CL_R | cl::CL_A | cl::CL_INTENSITY | cl::CL_LUMINANCE | cl::CL_DEPTH => (1, 1),
            cl::CL_Rx | cl::CL_DEPTH_STENCIL => (1, 2),
            cl::CL_RG | cl::CL_RA => (2, 2),
            cl::CL_RGx => (2, 3),
            cl::CL_RGB | cl::CL_sRGB => (3, 3),
            cl::CL_RGBx | cl::CL_sRGBx => (3, 4),
            cl::CL_RGBA | cl::CL_BGRA | cl::CL_ARGB | cl::CL_ABGR => (4, 4),
            cl::CL_sRGBA | cl::CL_sBGRA => (4, 4),
            _ => return unknown("order", &image.order, "CL_R, CL_RG or CL_RGBA"),
        };
        let (scalar, packed) = match channel {
            cl::CL_SNORM_INT8 | cl::CL_SIGNED_INT8 => (Scalar::Char, None),
            cl::CL_UNORM_INT8 | cl::CL_UNSIGNED_INT8 => (Scalar::Uchar, None),
            cl::CL_SNORM_INT16 | cl::CL_SIGNED_INT16 => (Scalar::Short, None),
            cl::CL_UNORM_INT16 | cl::CL_UNSIGNED_INT16 => (Scalar::Ushort, None),
            cl::CL_SIGNED_INT32 => (Scalar::Int, None),
            cl::CL_UNSIGNED_INT32 => (Scalar::Uint, None),
            cl::CL_HALF_FLOAT => (Scalar::Half, None),
            cl::CL_FLOAT => (Scalar::Float, None),
            cl::CL_UNORM_SHORT_565 => (Scalar::Ushort, Some(0xffff)),
            cl::CL_UNORM_SHORT_555 => (Scalar::Ushort, Some(0x7fff)),
            cl::CL_UNORM_INT_101010 => (Scalar::Uint, Some(0x3fff_ffff)),
            cl::CL_UNORM_INT_101010_2 | cl::CL_UNORM_INT24 => (Scalar::Uint, Some(0xffff_ffff)),
            _ => return unknown("channel", &image.channel, "CL_UNORM_INT8 or CL_FLOAT"),
        };
        let (key, needed) = (format!("{key}.size"), image.kind.extents());
        require!(image.size.len() == needed, key, "this kind of image needs a list of {needed}");
        require!(!image.size.contains(&0), key, "a size must be at least 1");
        let (lanes, stored_lanes) = if packed.is_some() { (1, 1) } else { (lanes, stored_lanes) };
        Ok(Self { order, channel, element: Element { scalar, lanes, stored_lanes }, packed })
    }
}
