//! Which device a user means by `--device`.

use crate::error::Error;
use crate::inventory::{Device, POCL, Platform};

/// `wanted` is an index, `gpu`, `cpu`, or part of a device's or its platform's name. Without it:
/// the device that is named `familiar`, or else the first GPU, or else the first device.
pub fn choose<'a>(
    platforms: &'a [Platform],
    wanted: Option<&str>,
    familiar: Option<&str>,
) -> Result<(&'a Platform, &'a Device), Error> {
    let all = || platforms.iter().flat_map(|it| it.devices.iter().map(move |device| (it, device)));
    let Some(wanted) = wanted else {
        let found = all().find(|(_, device)| Some(device.name.as_str()) == familiar);
        let found = found.or_else(|| all().find(|(_, device)| device.kind == "GPU"));
        return found.or_else(|| all().next()).ok_or(Error::NoDevice(None));
    };
    let part = wanted.to_lowercase();
    let holds = |name: &str| name.to_lowercase().contains(&part);
    let is_pocl = |platform: &Platform| platform.name == POCL;
    let found = match wanted.parse::<usize>() {
        Ok(index) => all().find(|(_, device)| device.index == index),
        Err(_) => all()
            .find(|(_, device)| device.kind.eq_ignore_ascii_case(wanted))
            .or_else(|| all().find(|(platform, _)| part == "pocl" && is_pocl(platform)))
            .or_else(|| all().find(|(platform, it)| holds(&it.name) || holds(&platform.name))),
    };
    found.ok_or_else(|| {
        let line = |(platform, device): (&Platform, &Device)| {
            format!("\n{}: {} ({}, {})", device.index, device.name, device.kind, platform.name)
        };
        Error::NoSuchDevice { wanted: wanted.to_owned(), known: all().map(line).collect() }
    })
}
