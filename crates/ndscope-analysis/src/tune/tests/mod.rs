mod expressions;
mod searches;
mod spaces;

use super::{DeviceLimits, Facts, MacroFacts, Request, Space};
use ndscope_model::capsule::{Argument, Given, Manifest, Numbers};
use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

/// A launch of 64 × 48 in groups of 8 × 4, with `int n = 100`, built with `-DTILE=8 -DFIXED=3`.
fn manifest() -> Manifest {
    let given = Given::Value(Numbers(vec![100.into()]));
    let n = Argument { name: Some("n".into()), type_name: Some("int".into()), given };
    Manifest {
        global: vec![64, 48],
        local: Some(vec![8, 4]),
        arguments: vec![n],
        ..Manifest::default()
    }
}

fn space_of(manifest: &Manifest, flags: &[(&str, &str)]) -> Result<Space, String> {
    let all = |name| Vec::from_iter(flags.iter().filter(|it| it.0 == name).map(|it| it.1.into()));
    let request = Request {
        macros: all("-D"),
        constraints: all("--where"),
        local: all("--local").pop(),
        global: all("--global").pop(),
        local_bytes: all("--local-bytes"),
    };
    let macros = &|name: &str| MacroFacts {
        is_mentioned: !name.starts_with("UNUSED"),
        value: [("TILE", "8"), ("FIXED", "3")].iter().find(|it| it.0 == name).map(|it| it.1.into()),
    };
    let device = DeviceLimits { group_items: 256, group_extents: [256, 16, 4], local_bytes: 32768 };
    Space::new(&request, &Facts { manifest, device, required_group: None, macros })
}

fn space(flags: &[(&str, &str)]) -> Result<Space, String> {
    space_of(&manifest(), flags)
}
