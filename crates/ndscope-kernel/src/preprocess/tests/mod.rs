mod conditions;
mod expansion;
mod places;
mod properties;

use super::{DeviceMacros, Preprocessed, Stop, preprocess};

/// On a device that defines only `defined`. Also gives the names that were asked in each round.
fn with_device(
    text: &str,
    options: &str,
    defined: &[(&str, &str)],
) -> (Result<Preprocessed, Stop>, Vec<Vec<String>>) {
    let (mut device, mut rounds) = (DeviceMacros::new(), Vec::new());
    loop {
        let names = match preprocess(text, options, &device) {
            Err(Stop::Ask(names)) => names,
            outcome => return (outcome, rounds),
        };
        for name in &names {
            let answer = defined.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
            assert!(device.insert(name.clone(), answer).is_none(), "{name} is asked twice");
        }
        rounds.push(names);
    }
}

fn spelt(preprocessed: &Preprocessed) -> String {
    Vec::from_iter(preprocessed.tokens.iter().map(|it| &*it.text)).join(" ")
}

#[track_caller]
fn code(text: &str) -> String {
    spelt(&with_device(text, "", &[]).0.unwrap())
}

/// With its line.
#[track_caller]
fn error(text: &str) -> String {
    match with_device(text, "", &[]).0 {
        Err(Stop::Error { place, message }) => format!("{}: {message}", place.unwrap().line),
        other => panic!("{text} gives {other:?}"),
    }
}
