//! Types' names as a user would write them.

const VECTOR: &str = " __attribute__((ext_vector_type(";

/// Without what clang adds to the types in `text`.
pub fn tidied(text: &str) -> String {
    let mut text = text.replace("__private ", "").replace(" __private", "");
    text = text.replace("*__private", "*").replace("__generic ", "");
    for word in ["global", "local", "constant", "read_only", "write_only", "read_write"] {
        text = text.replace(&format!("*__{word}"), "*");
        text = text.replace(&format!("__{word} "), &format!("{word} "));
    }
    while let Some((before, after)) = text.split_once(VECTOR)
        && let Some((lanes, after)) = after.split_once(")))")
    {
        text = match before.rsplit_once("unsigned ").filter(|it| !it.1.contains(' ')) {
            Some((before, lane)) => format!("{before}u{lane}{lanes}{after}"),
            None => format!("{before}{lanes}{after}"),
        };
    }
    // The place of an unnamed struct is one in the text that libclang was given.
    while let Some(start) = text.find("(unnamed").or_else(|| text.find("(anonymous"))
        && let Some(length) = text[start..].find(')')
    {
        text.replace_range(start..=start + length, "{…}");
    }
    text
}

pub fn pointer_to(target: &str) -> String {
    match target.split_once('[') {
        Some((element, lengths)) => format!("{} (*)[{lengths}", element.trim_end()),
        None if target.ends_with('*') => format!("{target}*"),
        None => format!("{target} *"),
    }
}

pub fn array_of(element: &str, length: u64) -> String {
    let (before, after) = element.split_at(element.find('[').unwrap_or(element.len()));
    format!("{before}[{length}]{after}")
}
