use super::{code, with_device};
use crate::preprocess::{Preprocessed, Stop};
use ndscope_model::capsule::Code;
use ndscope_model::kernel::Place;

/// Each token as `text@file:line:column-end`.
fn places(preprocessed: &Preprocessed) -> String {
    let places = preprocessed.tokens.iter().map(|token| {
        let at = token.origin;
        let file = ndscope_model::text::file_name(&preprocessed.files[at.file as usize].name);
        format!("{}@{file}:{}:{}-{}", token.text, at.line, at.column, at.end_column)
    });
    Vec::from_iter(places).join(" ").replace("<source>:", "")
}

fn of(text: &str) -> Preprocessed {
    with_device(text, "", &[]).0.unwrap()
}

#[test]
fn arguments_keep_their_places_and_bodies_take_that_of_the_use() {
    let text = "#define IN(a) a+\n#define OUT(a, b) IN(a) a##b #b\n OUT(x,\n  y) z";
    assert_eq!(places(&of(text)), r#"x@3:6-7 +@3:2-5 xy@3:2-5 "y"@3:2-5 z@4:6-7"#);
}

#[test]
fn columns_count_the_bytes_as_written() {
    let preprocessed = of("\u{feff}é a\r\nb??(c\\\rd e\n\tf");
    assert_eq!(places(&preprocessed), "é@1:1-3 a@1:4-5 b@2:1-2 [@2:2-5 cd@2:5-7 e@3:3-4 f@4:2-3");
    assert_eq!(preprocessed.files[0].lines, ["é a", "b??(c\\", "d e", "\tf"]);
}

#[test]
fn built_in_macros_are_what_the_compiler_would_make_them() {
    let text = "#define L(a) a __LINE__\n#line 7 \"a%22.cl%+5\"\nL(__LINE__\n) __FILE__";
    assert_eq!(places(&of(text)), r#"7@a".cl:2:3-11 8@a".cl:2:1-2 "a%22.cl%+5"@a".cl:3:3-11"#);
    assert_eq!(code("#define TWICE(a) a a\n__COUNTER__ TWICE(__COUNTER__) __COUNTER__"), "0 1 1 2");
    assert_eq!(
        code("#define N 20\n#line N\n__LINE__\n# 9 \"b\" 1\n__LINE__ __FILE__"),
        "20 9 \"b\""
    );
}

#[test]
fn skipped_lines_name_the_outermost_directive_that_left_them_out() {
    let text = "#if 0 &&\\\n 1\na\n#if 1\nb\n#else\n#endif\n#elif 1\nc\n# elif 2\nd\n#else\ne\n#endif\n#if 0\n#endif";
    let skipped = of(text).skipped.into_iter();
    assert_eq!(
        Vec::from_iter(
            skipped.map(|it| format!("{:?} {} {}", it.lines, it.directive_line, it.directive))
        ),
        ["3..8 1 #if 0 && 1", "11..12 10 # elif 2", "13..14 12 #else"]
    );
}

#[test]
fn lines_are_not_kept_past_a_huge_number() {
    let preprocessed = of("a\n#line 4294967295\nb\nc");
    assert_eq!(preprocessed.files[0].lines, ["a"]);
    assert_eq!(preprocessed.tokens[2].origin.line, u32::MAX);
}

#[test]
fn the_users_files_come_back_from_a_prepared_text() {
    let folder = tempfile::tempdir().unwrap();
    let main = "#include \"once.h\"\n#if 0\n#include \"dead.h\"\nnot\n#endif\nM\n#if BAD\n#error no\n#endif\n";
    let files =
        [("k.cl", main), ("once.h", "#pragma once\n#define M m\nh\n"), ("dead.h", "d\nd\n")];
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let prepared = ndscope_capsule::prepare_file(&folder.path().join("k.cl"), "", &[]).unwrap();
    let Code::Source(text) = prepared.recipe.code else { panic!("it is source") };
    let text = String::from_utf8(text).unwrap();

    let preprocessed = of(&text);
    assert_eq!(places(&preprocessed), "h@once.h:3:1-2 m@k.cl:6:1-2");
    let lines = Vec::from_iter(preprocessed.files.iter().map(|it| it.lines.join("|")));
    assert_eq!(lines, ["|#if 0||not|#endif|M|#if BAD|#error no|#endif", "|#define M m|h"]);

    let name = |it| ndscope_model::text::file_name(it);
    assert_eq!(
        Vec::from_iter(preprocessed.other_files.iter().map(|it| name(&it.name))),
        ["dead.h"]
    );
    let skipped = preprocessed.skipped.iter().map(|it| {
        let (file, by) = (name(&it.file), name(&it.directive_file));
        format!("{file}:{:?} {by}:{} {}", it.lines, it.directive_line, it.directive)
    });
    let expected =
        ["dead.h:1..3 k.cl:2 #if 0", "k.cl:4..5 k.cl:2 #if 0", "k.cl:8..9 k.cl:7 #if BAD"];
    assert_eq!(Vec::from_iter(skipped), expected);

    let (file, source) = (preprocessed.files[0].name.clone(), "#error no".into());
    let place = Some(Place { file, line: 8, column: 2, end_column: 7, source });
    let stop = Stop::Error { place, message: "#error no".into() };
    assert_eq!(with_device(&text, "-DBAD", &[]).0, Err(stop));
}
