//! The names of partitions' folders, as Hive has them and DuckDB and Spark read them.

use ndscope_format::xxh64::Xxh64;
use std::fmt::Write;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
/// A file's name has room for this and a hash. Linux's longest host name fits, all escaped.
const MAX_VALUE_BYTES: usize = 200;

pub fn folder(host: &str, rank: Option<u32>) -> String {
    let rank = rank.map_or(NULL.into(), |rank| rank.to_string());
    format!("host={}/rank={rank}", escaped(host))
}

fn escaped(text: &str) -> String {
    if text.is_empty() {
        return NULL.into();
    }
    // Readers guess a value's type before they unescape it.
    let reads_as_text = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !["null", "nan", "inf", "infinity"].iter().any(|it| text.eq_ignore_ascii_case(it));
    let mut value = String::new();
    for (at, character) in text.char_indices() {
        let is_plain = character.is_ascii_alphanumeric() || ['-', '_', '.'].contains(&character);
        if value.len() > MAX_VALUE_BYTES {
            return format!("{value}-{:016x}", Xxh64::of(text.as_bytes()));
        } else if is_plain && (at != 0 || reads_as_text) {
            value.push(character);
        } else {
            let bytes = text[at..][..character.len_utf8()].bytes();
            bytes.for_each(|byte| _ = write!(value, "%{byte:02X}"));
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;
    use percent_encoding::percent_decode_str;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn usual_names_stay_and_others_cannot_pass_for_a_path_a_number_or_null() {
        assert_eq!(folder("gpu-07.hpc_a", Some(3)), "host=gpu-07.hpc_a/rank=3");
        assert_eq!(folder("", None), format!("host={NULL}/rank={NULL}"));
        assert_eq!(escaped("../a=*"), "%2E.%2Fa%3D%2A");
        assert_eq!(["007", "NULL"].map(escaped), ["%3007", "%4EULL"]);
        assert_ne!(escaped(NULL), NULL);
    }

    #[test]
    fn endless_names_fit_a_file_name_and_still_differ() {
        let [one, other] = ["a", "b"].map(|end| escaped(&("💥".repeat(100) + end)));
        assert!(one != other && "host=".len() + one.len() <= 255);
        assert!(percent_decode_str(&one).decode_utf8().is_ok());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_name_is_one_folder_and_comes_back(host in "(?s).{1,16}") {
            let value = escaped(&host);
            prop_assert!(value.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.%".contains(&it)));
            prop_assert_eq!(percent_decode_str(&value).decode_utf8().unwrap(), host);
        }
    }
}
