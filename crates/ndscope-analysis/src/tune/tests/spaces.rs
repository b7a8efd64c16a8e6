use super::{manifest, seeded, space, space_of};
use crate::tune::walk::Walk;
use crate::tune::{Setting, Space, Survey};
use ndscope_model::capsule::{Argument, Given, Manifest};
use proptest::prelude::*;

fn settings(space: &Space) -> Vec<Setting> {
    let setting = |point: &Vec<u32>| {
        let launch = space.launch(point, space.group(point, None).unwrap()).unwrap();
        Setting { defines: space.defines(point), ..launch }
    };
    Survey::of(space, true).unwrap().variants.unwrap().iter().map(setting).collect()
}

fn refusal(flags: &[(&str, &str)]) -> String {
    space(flags).and_then(|space| Survey::of(&space, false)).err().unwrap()
}

fn with_scratch() -> Manifest {
    let (mut manifest, given) = (manifest(), Given::Local { bytes: 240 });
    manifest.arguments.push(Argument { name: Some("scratch".into()), type_name: None, given });
    manifest
}

#[test]
fn with_no_flags_every_valid_group_size_is_there_and_the_drivers_too() {
    let all = (1..=256).flat_map(|x| (1..=16).map(move |y| vec![x, y]));
    let valid = all.filter(|it| 64 % it[0] == 0 && 48 % it[1] == 0 && it[0] * it[1] <= 256);
    let found = Vec::from_iter(settings(&space(&[]).unwrap()).into_iter().map(|it| it.local));
    assert_eq!(found, Vec::from_iter(valid.map(Some).chain([None])));
}

#[test]
fn sizes_follow_the_macros() {
    let flags = [
        ("-D", "TILE=8,16,32"),
        ("-D", "WPT=1,2,3"),
        ("--where", "TILE % WPT == 0"),
        ("--local", "TILE, TILE / WPT"),
        ("--global", "gx, gy / WPT"),
    ];
    let sizes =
        settings(&space(&flags).unwrap()).into_iter().map(|it| [it.global, it.local.unwrap()]);
    let expected =
        [[[64, 48], [8, 8]], [[64, 24], [8, 4]], [[64, 48], [16, 16]], [[64, 24], [16, 8]]];
    assert_eq!(Vec::from_iter(sizes), expected.map(|it| it.map(Vec::from)));
}

#[test]
fn a_global_size_that_follows_the_group_allows_more_groups() {
    let all = settings(&space(&[("--global", "round_up(n, lx), gy")]).unwrap());
    assert!(all.iter().any(|it| it.local == Some(vec![96, 1]) && it.global == [192, 48]));
}

#[test]
fn a_local_argument_grows_with_the_group_unless_its_size_is_given() {
    let guessed = space_of(&with_scratch(), &[]).unwrap();
    assert!(guessed.notes[0].contains("--local-bytes 'scratch="), "{:?}", guessed.notes);
    for setting in settings(&guessed) {
        // The captured size is that of floats with a border of one.
        let (group, bytes) = (setting.local.unwrap(), setting.local_bytes[0].1);
        assert!(bytes >= 240.max((group[0] + 2) * (group[1] + 2) * 4), "{group:?}: {bytes}");
    }
    let given = space_of(&with_scratch(), &[("--local-bytes", "scratch=lx*1024")]).unwrap();
    let sizes = Vec::from_iter(settings(&given).iter().map(|it| it.local_bytes[0].1 / 1024));
    assert_eq!((sizes[0], sizes.last(), given.notes.len()), (1, Some(&32), 0));
}

#[test]
fn a_macro_that_the_source_lacks_is_a_parameter_or_a_mistake() {
    let flags = [("-D", "UNUSED=4,8"), ("-D", "UNUSED_TOO=1"), ("--local", "UNUSED, 1")];
    let space = space(&flags).unwrap();
    assert!(space.notes.len() == 1 && space.notes[0].contains("never mentions UNUSED_TOO"));
    let defines = Vec::from_iter(settings(&space).into_iter().map(|it| it.defines));
    assert_eq!(defines, vec![vec![("UNUSED_TOO".to_owned(), "1".to_owned())]; 2]);
}

#[test]
fn the_captured_setting_is_found_among_the_variants() {
    let space = space(&[("-D", "TILE=4,8"), ("-D", "FAST")]).unwrap();
    assert_eq!(settings(&space).iter().filter(|it| **it == space.captured).count(), 1);
    assert_eq!(space.captured_point().unwrap()[..2], [1, 0]);
}

#[test]
fn an_empty_space_names_what_emptied_it() {
    let tile = ("-D", "TILE=8,16");
    for (flags, expected) in [
        (&[tile, ("--where", "TILE > 8"), ("--where", "lx > 999")][..], "'lx > 999' is never true"),
        (&[tile, ("--where", "TILE > 8"), ("--where", "TILE < 9")], "'TILE < 9' is false wherever"),
        (&[tile, ("--where", "TILE / 0")], "division by zero"),
        (&[tile, ("--local", "TILE - 1, 1")], "does not divide the global size 64×48"),
        (&[tile, ("--local", "64, TILE")], "beyond the device's limit of 256"),
        (&[tile, ("--local", "TILE / 32, 1")], "a size is 0"),
        (&[tile, ("--local", "TILE")], "expected 2 sizes"),
        (&[("--local", "lx, 1")], "the captured one is lx0"),
        (&[("--local-bytes", "n=4")], "no __local argument"),
        (&[tile, tile], "given twice"),
        (&[("-D", "TILE")], "cannot be tried undefined"),
    ] {
        assert!(refusal(flags).contains(expected), "{}", refusal(flags));
    }
}

#[test]
fn a_huge_space_is_sampled_even_where_little_of_it_is_valid() {
    let macros = Vec::from_iter((0..12).map(|it| format!("M{it}=1..1000")));
    let ties = Vec::from_iter((0..6).map(|it| format!("M{it} + M{} == 1001", it + 6)));
    let flags = macros.iter().map(|it| ("-D", it.as_str()));
    let flags = Vec::from_iter(flags.chain(ties.iter().map(|it| ("--where", it.as_str()))));
    let space = space(&flags).unwrap();
    assert!(Survey::of(&space, false).unwrap().variants.is_none());
    let point = Walk::new(&space).sample(&mut fastrand::Rng::with_seed(1)).unwrap();
    assert!((0..6).all(|it| point[it] + point[it + 6] == 999), "{point:?}");
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_walk_finds_what_trying_every_point_finds(
        rules in prop::collection::vec("(A|B|lx|ly|3) [-+*%/] (A|B|lx|2) (<|>|==|!=) (B|ly|4)", 0..4),
    ) {
        let flags = rules.iter().map(|it| ("--where", it.as_str()));
        let space = space(&Vec::from_iter(flags.chain([("-D", "A=0..3"), ("-D", "B=1..8*2")]))).unwrap();
        let shapes = space.lengths()[2] as u32;
        let every = (0..16 * shapes).map(|it| vec![it / shapes / 4, it / shapes % 4, it % shapes]);
        let valid = Vec::from_iter(every.filter(|point| space.admits(point).is_ok()));
        match Survey::of(&space, true) {
            Ok(survey) => prop_assert_eq!(survey.variants.unwrap(), valid),
            Err(why) => prop_assert!(valid.is_empty() && why.contains("--where"), "{}", why),
        }
    }
}
