//! What a program declares and no driver tells, from its text.

use ndscope_format::includes::without_comments;
use ndscope_model::capsule::{Code, Recipe};

/// `name` is a typedef's, or a tag with or without `struct`. A member's own members are not followed.
pub fn has_pointer_member(recipe: &Recipe, name: &str) -> bool {
    any_source(recipe, &|text| is_defined_so(text, name))
}

/// Only one that is declared `global` is seen.
pub fn has_global_variable(recipe: &Recipe) -> bool {
    any_source(recipe, &declares_variable)
}

fn any_source(recipe: &Recipe, test: &impl Fn(&str) -> bool) -> bool {
    match &recipe.code {
        Code::Source(text) => test(&String::from_utf8_lossy(&without_comments(text))),
        Code::Link(parts) => parts.iter().any(|part| any_source(part, test)),
        Code::Binary(_) | Code::Spirv { .. } => false,
    }
}

fn declares_variable(text: &str) -> bool {
    let (tokens, mut depth) = (tokens(text), 0);
    let outside_brackets = Vec::from_iter(tokens.into_iter().filter(|&token| {
        depth += i32::from(token == "(") - i32::from(token == ")");
        depth == 0
    }));
    outside_brackets.split(|token| matches!(*token, ";" | "{" | "}")).any(|statement| {
        let declared = || statement.iter().take_while(|token| !matches!(**token, "=" | "["));
        declared().any(|token| matches!(*token, "global" | "__global"))
            && !declared().any(|token| matches!(*token, "*" | ")" | "typedef" | "const"))
    })
}

fn is_defined_so(text: &str, name: &str) -> bool {
    let (tokens, name) = (tokens(text), name.trim_start_matches("struct ").trim());
    let is_match = |start: usize| {
        let rest = &tokens[start + 1..];
        let open = rest.iter().take(2).position(|&token| token == "{")?;
        let (mut braces, mut brackets, mut has_pointer) = (0, 0, false);
        let close = rest.iter().skip(open).position(|&token| {
            braces += i32::from(token == "{") - i32::from(token == "}");
            brackets +=
                i32::from(matches!(token, "[" | "(")) - i32::from(matches!(token, "]" | ")"));
            has_pointer |= token == "*" && brackets == 0;
            braces == 0
        })?;
        let mut names =
            rest[open + close..].iter().take_while(|&&it| it != ";").chain(&rest[..open]);
        Some(has_pointer && names.any(|&it| it == name))
    };
    (0..tokens.len()).any(|at| tokens[at] == "struct" && is_match(at) == Some(true))
}

/// Words and single marks, without directives. The text has no comments.
fn tokens(mut text: &str) -> Vec<&str> {
    let (mut tokens, is_word) = (Vec::new(), |it: char| it.is_alphanumeric() || it == '_');
    while let Some(first) = text.chars().next() {
        let length = match first {
            '#' => text.find('\n').unwrap_or(text.len()),
            '"' => text[1..].find(['"', '\n']).map_or(text.len(), |at| at + 2),
            _ if is_word(first) => text.find(|it| !is_word(it)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        tokens.extend((first != '#' && !first.is_whitespace()).then_some(&text[..length]));
        text = &text[length..];
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Recipe {
        Recipe { code: Code::Source(text.into()), options: String::new() }
    }

    #[test]
    fn a_variable_is_told_from_pointers_and_parameters() {
        for text in ["global int n = 2 * 3;", "void f() { static __global float a[2 * N]; }"] {
            assert!(has_global_variable(&source(text)), "{text}");
        }
        let text = "#define G \\\n global int\ntypedef global int T; global const int c = 1;\n\
                    kernel void k(global int a[]) { global int *p = (global int *)a; } // global x;";
        assert!(!has_global_variable(&source(text)));
    }

    #[test]
    fn a_pointer_member_is_told_from_products_and_comments() {
        let text = "typedef struct tag { int a; global struct tag *next; } Node;\n\
                    typedef struct { float m[4 * 4]; /* not a *pointer */ } Matrix; // *\n\
                    kernel void k(global struct plain *p) { *p = *p; }";
        let found = ["Node", "struct tag", "Matrix", "struct plain", "int"]
            .map(|it| has_pointer_member(&source(text), it));
        assert_eq!(found, [true, true, false, false, false]);
    }
}
