//! Short names for tables. A C++ kernel's name can fill a screen, and differ from its neighbour's
//! in one word deep inside.

use rustc_hash::{FxHashMap, FxHashSet};

const MAX_PLAIN_CHARACTERS: usize = 36;
const MAX_TEMPLATE_CHARACTERS: usize = 46;
/// What a function's own name keeps, and what shows the difference from a neighbour.
const PIECE: usize = 15;
const KEYWORDS: [&str; 8] =
    ["const", "double", "false", "float", "lambda", "operator", "signed", "unsigned"];

/// One for each of the distinct `names`, and no two the same.
pub fn short_names(names: &[&str]) -> Vec<String> {
    let simple: Vec<String> = names.iter().map(|name| simplified(name)).collect();
    let mut users = FxHashMap::<&str, usize>::default();
    for name in &simple {
        let distinct: FxHashSet<_> = words(name).collect();
        distinct.into_iter().for_each(|word| *users.entry(word).or_default() += 1);
    }
    let first: Vec<String> = simple.iter().map(|name| fitted(name, &users)).collect();

    let mut short = first.clone();
    // Each round tells apart those that the one before has left the same.
    for source in [&simple[..], &simple, &names.iter().map(|&it| it.into()).collect::<Vec<_>>()] {
        for group in clashes(&short) {
            let texts: Vec<&str> = group.iter().map(|&index| source[index].as_str()).collect();
            let Some(at) = first_difference(&texts) else { continue };
            for (index, text) in group.into_iter().zip(texts) {
                let room = first[index].chars().count().max(2 * PIECE + 1) - PIECE - 1;
                short[index] = format!("{}…{}", start(&first[index], room), piece(&text[at..]));
            }
        }
    }
    for group in clashes(&short) {
        group.into_iter().for_each(|index| short[index] += &format!(" #{}", index + 1));
    }
    short
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_in_word(character)).filter(|word| !word.is_empty())
}

fn start(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(at, _)| &text[..at])
}

fn cut(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        text.into()
    } else {
        format!("{}…", start(text, limit - 1))
    }
}

/// The first word or words of `text`.
fn piece(text: &str) -> &str {
    start(text, PIECE).trim_end_matches([',', ' ', '<', '(', '_', ':'])
}

/// Without the result's type, the parameters and all namespaces.
fn simplified(name: &str) -> String {
    let (mut kept, mut depth) = (String::new(), 0_u32);
    for (index, part) in name.replace("(anonymous namespace)::", "").split("::").enumerate() {
        if index != 0 {
            kept.truncate(kept.trim_end_matches(is_in_word).len());
        }
        for character in part.chars() {
            match character {
                '<' => depth += 1,
                '>' => depth = depth.saturating_sub(1),
                '(' if depth == 0 && !kept.is_empty() => return kept,
                ' ' if depth == 0 && kept == "void" => {
                    kept.clear();
                    continue;
                }
                _ => {}
            }
            kept.push(character);
        }
    }
    if kept.is_empty() { name.into() } else { kept }
}

/// A long template keeps the word of its arguments that the fewest other kernels have.
fn fitted(name: &str, users: &FxHashMap<&str, usize>) -> String {
    let Some((function, arguments)) = name.split_once('<') else {
        // Both ends stay, since generated names often differ only at the end.
        let (length, limit) = (name.chars().count(), MAX_PLAIN_CHARACTERS);
        let end: String = name.chars().skip(length.saturating_sub(limit / 3 - 1)).collect();
        return if length <= limit {
            name.into()
        } else {
            format!("{}…{end}", start(name, limit * 2 / 3))
        };
    };
    if name.chars().count() <= MAX_TEMPLATE_CHARACTERS {
        return name.replace(" >", ">");
    }
    let is_telling = |word: &&str| {
        word.len() > 4 && !word.starts_with(char::is_numeric) && !KEYWORDS.contains(word)
    };
    let rarity = |word: &&str| (users.get(word).copied(), std::cmp::Reverse(word.len()));
    let hint = words(arguments).filter(is_telling).min_by_key(rarity).unwrap_or("…");
    let room = MAX_TEMPLATE_CHARACTERS - 2;
    let function = cut(function, room.saturating_sub(hint.chars().count()).max(PIECE + 3));
    format!("{function}<{}>", cut(hint, room - function.chars().count()))
}

/// The indexes of the names that are the same, in groups.
fn clashes(names: &[String]) -> Vec<Vec<usize>> {
    let mut groups = FxHashMap::<&str, Vec<usize>>::default();
    names.iter().enumerate().for_each(|(index, name)| groups.entry(name).or_default().push(index));
    groups.into_values().filter(|group| group.len() > 1).collect()
}

/// Where the word starts in which the texts first differ; `None` if they do not.
fn first_difference(texts: &[&str]) -> Option<usize> {
    let first = texts.first()?;
    let shared = |text: &&str| {
        let same = first.chars().zip(text.chars()).take_while(|(a, b)| a == b);
        same.map(|(character, _)| character.len_utf8()).sum()
    };
    let at: usize = texts.iter().filter(|text| *text != first).map(shared).min()?;
    let word =
        first[..at].char_indices().rev().take(PIECE - 6).take_while(|it| it.1.is_alphanumeric());
    Some(word.last().map_or(at, |(start, _)| start))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn what_tells_kernels_apart_stays() {
        let wrapped = |functor| {
            format!(
                "void lib::(anonymous namespace)::vectorized_elementwise_kernel<4, lib::{functor}, \
                 std::array<char*, 3ul> >(int, lib::{functor})"
            )
        };
        let long = ["Addition<float>", "Addition<double>", "Clamping<float>"].map(wrapped);
        let names = ["void fft::scale<float>(float*, int)", "step(int)", "step(float)", "blur"];
        let all: Vec<&str> = names.into_iter().chain(long.iter().map(String::as_str)).collect();
        let short = short_names(&all);
        assert_eq!(short[..4], ["scale<float>", "step…int)", "step…float)", "blur"]);
        assert!(short[4].contains("float") && short[5].contains("double"), "{short:?}");
        assert_eq!(short[6], "vectorized_elementwise_kernel<Clamping>");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn any_names_stay_distinct_and_short(
            middles in prop::collection::btree_set("[ab<>(): é_]{0,12}", 1..20),
            before in "[a<:]{0,50}",
            after in "[a>(]{0,50}",
        ) {
            let names: Vec<_> = middles.iter().map(|it| format!("{before}{it}{after}")).collect();
            let short = short_names(&names.iter().map(String::as_str).collect::<Vec<_>>());
            prop_assert!(clashes(&short).is_empty(), "{short:?}");
            prop_assert!(short.iter().all(|name| name.chars().count() <= MAX_TEMPLATE_CHARACTERS + 4));
        }
    }
}
