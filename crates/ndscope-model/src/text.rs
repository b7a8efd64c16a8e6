//! Numbers and names as people read them.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::RangeInclusive;

/// `text` with every character that could steer a terminal written as an escape.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Control characters, and those that reorder or break a line.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Three significant digits, in the largest unit that leaves at least 1.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    let decimals = match value {
        _ if unit == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {}", units[unit])
}

pub fn duration(ns: u64) -> String {
    scaled(ns as f64, 1000.0, &["ns", "µs", "ms", "s"])
}

pub fn bytes(bytes: u64) -> String {
    scaled(bytes as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

pub fn bandwidth(bytes_per_second: u64) -> String {
    scaled(bytes_per_second as f64, 1000.0, &["B/s", "kB/s", "MB/s", "GB/s", "TB/s"])
}

pub fn energy(joules: f64) -> String {
    scaled(joules * 1e6, 1000.0, &["µJ", "mJ", "J", "kJ", "MJ"])
}

pub fn count(count: u64) -> String {
    let digits = count.to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index != 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// "1 launch", "2,000 launches".
pub fn counted(number: u64, noun: &str) -> String {
    let plural = if noun.ends_with("ch") || noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { plural })
}

/// "rank 3", or "ranks 0–7, 12" for `ranks` in order. A long list ends in how many it leaves out.
pub fn ranks(ranks: impl IntoIterator<Item = u32>) -> String {
    rank_spans(ranks.into_iter().map(|rank| rank..=rank))
}

pub fn rank_spans(spans: impl IntoIterator<Item = RangeInclusive<u32>>) -> String {
    const MOST_SPANS: usize = 6;
    let mut spans: Vec<_> = spans.into_iter().map(RangeInclusive::into_inner).collect();
    spans.dedup_by(|next, span| {
        let joins = next.0 <= span.1.saturating_add(1);
        span.1 = if joins { span.1.max(next.1) } else { span.1 };
        joins
    });
    let size =
        |spans: &[(u32, u32)]| spans.iter().map(|it| u64::from(it.1 - it.0) + 1).sum::<u64>();
    let (shown, hidden) = spans.split_at(spans.len().min(MOST_SPANS));
    let word = |&(first, last): &(u32, u32)| match last - first {
        0 => first.to_string(),
        1 => format!("{first}, {last}"),
        _ => format!("{first}–{last}"),
    };
    let noun = if size(&spans) == 1 { "rank" } else { "ranks" };
    let more = if hidden.is_empty() {
        String::new()
    } else {
        format!(" and {} more", count(size(hidden)))
    };
    format!("{noun} {}{more}", Vec::from_iter(shown.iter().map(word)).join(", "))
}

pub fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        _ if part == 0 => "0%".into(),
        ..0.05 => "<0.1%".into(),
        share @ ..9.95 => format!("{share:.1}%"),
        share => format!("{share:.0}%"),
    }
}

/// A value whose type is unknown, with what it probably is.
pub fn untyped(bytes: &[u8]) -> String {
    let is_likely = |float: f64| (1e-12..1e12).contains(&float.abs());
    let word = |bytes: &[u8; 4]| match (f32::from_le_bytes(*bytes), i32::from_le_bytes(*bytes)) {
        (float, _) if is_likely(float.into()) => Some(format!("{float:?}f")),
        (_, integer) => (integer.unsigned_abs() < 1 << 24).then(|| integer.to_string()),
    };
    let as_vector = || {
        let (words, []) = bytes.as_chunks() else { return None };
        Some(words.iter().map(word).collect::<Option<Vec<_>>>()?.join(", "))
    };
    let (raw, guess) = match *bytes {
        [a] => return a.to_string(),
        [a, b] => return u16::from_le_bytes([a, b]).to_string(),
        [a, b, c, d] => match f32::from_le_bytes([a, b, c, d]) {
            float if is_likely(float.into()) => (format!("{:#x}", float.to_bits()), as_vector()),
            float if !float.is_finite() && float.to_bits().trailing_zeros() >= 22 => {
                (format!("{:#x}", float.to_bits()), Some(float.to_string()))
            }
            float => return (float.to_bits() as i32).to_string(),
        },
        [a, b, c, d, e, f, g, h] => {
            let float = f64::from_le_bytes([a, b, c, d, e, f, g, h]);
            if (i64::from(i32::MIN)..=u32::MAX.into()).contains(&(float.to_bits() as i64)) {
                return (float.to_bits() as i64).to_string();
            }
            let guess = is_likely(float).then(|| format!("{float:?}")).or_else(as_vector);
            (format!("{:#x}", float.to_bits()), guess)
        }
        _ => {
            let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            (format!("<{digits}>"), as_vector())
        }
    };
    guess.map_or(raw.clone(), |guess| format!("{raw} ({guess})"))
}

/// "(37, 5, 0)", as a work-item's or a group's id.
pub fn triple([x, y, z]: [u64; 3]) -> String {
    format!("({x}, {y}, {z})")
}

/// "16×16", without the trailing extents of 1.
pub fn extents(sides: [u64; 3]) -> String {
    let used = sides.iter().rposition(|&side| side != 1).unwrap_or(0);
    sizes(&sides[..=used])
}

/// "16×1", with every dimension.
pub fn sizes(sizes: &[u64]) -> String {
    Vec::from_iter(sizes.iter().map(u64::to_string)).join("×")
}

/// "1 work-item", "1024×768 work-items".
pub fn work_items(global: &[u64]) -> String {
    format!("{} work-item{}", sizes(global), if global == [1] { "" } else { "s" })
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `word` as a shell would need it typed.
pub fn shell_word(word: &str) -> String {
    let is_plain =
        |character: char| character.is_alphanumeric() || "_-+=./,:@%".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    format!("'{}'", printable(word).replace('\'', r"'\''"))
}

/// A command as a shell would need it typed.
pub fn shell_line(words: &[String]) -> String {
    Vec::from_iter(words.iter().map(|word| shell_word(word))).join(" ")
}

/// Up to five of `known` that a person who typed `wanted` may have meant, the likeliest first: those
/// that are a few slips away, those that hold it or that it holds, and those that share most of it.
pub fn suggestions<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    const MOST: usize = 5;
    const LEAST_LIKENESS: f64 = 0.6;
    /// Shorter text is part of too many names.
    const LEAST_PART: usize = 3;
    /// How much less alike than the best the others may be.
    const SPREAD: f64 = 0.15;
    let plain = |name: &str| name.to_lowercase().replace('-', "_");
    let wanted = plain(wanted);
    let holds = |whole: &str, part: &str| part.len() >= LEAST_PART && whole.contains(part);
    let likeness = |name: &str| {
        let spelling = strsim::normalized_damerau_levenshtein(&wanted, name);
        let likeness = spelling.max(strsim::sorensen_dice(&wanted, name));
        match holds(name, &wanted) || holds(&wanted, name) {
            true => likeness.max(LEAST_LIKENESS + (1.0 - LEAST_LIKENESS) * spelling),
            false => likeness,
        }
    };
    let mut ranked = Vec::from_iter(known.into_iter().map(|it| (likeness(&plain(it)), it)));
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let least = ranked.first().map_or(0.0, |best| best.0 - SPREAD).max(LEAST_LIKENESS);
    ranked.into_iter().take_while(|it| it.0 >= least).take(MOST).map(|it| it.1).collect()
}

/// The items that share a key, such as the cause that a message gives, in the order of the keys'
/// first use.
pub fn grouped<K: Eq + Hash + Clone, T>(
    items: impl IntoIterator<Item = (K, T)>,
) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for (key, item) in items {
        let at = *places.entry(key.clone()).or_insert(groups.len());
        if at == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[at].1.push(item);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_told_in_spans_and_a_long_list_is_counted() {
        assert_eq!(ranks([3]), "rank 3");
        assert_eq!(ranks([0, 1, 2, 3, 7, 8, 12]), "ranks 0–3, 7, 8, 12");
        assert_eq!(ranks((0..1000).map(|it| 2 * it)), "ranks 0, 2, 4, 6, 8, 10 and 994 more");
        assert_eq!(rank_spans([1..=u32::MAX]), "ranks 1–4294967295");
    }

    #[test]
    fn numbers_have_three_significant_digits() {
        let shown = [0, 999, 1000, 9_996, 99_960, 999_600, 12_345_000_000_000].map(duration);
        assert_eq!(shown, ["0 ns", "999 ns", "1.00 µs", "10.0 µs", "100 µs", "1.00 ms", "12345 s"]);
        assert_eq!([4, 4096, 3 << 30].map(bytes), ["4 B", "4.00 KiB", "3.00 GiB"]);
        assert_eq!(counted(1_234_567, "launch"), "1,234,567 launches");
        assert_eq!([percent(1, 5000), percent(1, 40), percent(1, 2)], ["<0.1%", "2.5%", "50%"]);
    }

    #[test]
    fn untyped_values_show_as_what_they_probably_are() {
        assert_eq!(untyped(&(-3_i32).to_le_bytes()), "-3");
        assert_eq!(untyped(&1.5_f32.to_le_bytes()), "0x3fc00000 (1.5f)");
        assert_eq!(untyped(&f32::NEG_INFINITY.to_le_bytes()), "0xff800000 (-inf)");
        assert_eq!(untyped(&[1, 2, 3]), "<010203>");
        assert_eq!(untyped(&(-7_i64).to_le_bytes()), "-7");
        assert_eq!(untyped([5, 6].map(i32::to_le_bytes).as_flattened()), "0x600000005 (5, 6)");
        let vector = untyped([1.0, 2.0, 0.0, -4.0].map(f32::to_le_bytes).as_flattened());
        assert!(vector.ends_with("> (1.0f, 2.0f, 0, -4.0f)"), "{vector}");
    }

    #[test]
    fn suggestions_mend_slips_and_complete_parts() {
        let known = [
            "cycles",
            "branch-misses",
            "dram__bytes_read",
            "dram__bytes_write",
            "sm__inst_executed",
            "smsp__inst_executed",
            "smsp__inst_executed_op_shared_ld",
            "l1tex__data_bank_conflicts_pipe_lsu_mem_shared",
        ];
        let first = |wanted| suggestions(wanted, known).first().copied();
        assert_eq!(suggestions("cylces", known), ["cycles"]);
        assert_eq!(first("Branch_Misses"), Some("branch-misses"));
        assert_eq!(first("smsp_inst_execute"), Some("smsp__inst_executed"));
        assert_eq!(first("dram__read_bytes"), Some("dram__bytes_read"));
        assert_eq!(first("dram__bytes_write.sum.per_second"), Some("dram__bytes_write"));
        assert_eq!(first("bank_conflicts"), known.last().copied());
        assert_eq!([first("temperature"), first("")], [None, None]);
    }

    #[test]
    fn names_cannot_steer_a_terminal_or_a_shell() {
        assert_eq!(printable("é\x1b[2J\u{9b}\n\u{202e}"), r"é\u{1b}[2J\u{9b}\n\u{202e}");
        assert_eq!(shell_word("it's $HOME"), r"'it'\''s $HOME'");
    }
}
