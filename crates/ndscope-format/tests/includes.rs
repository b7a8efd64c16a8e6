//! `includes::collect` on files in a scratch folder.

use ndscope_format::includes::{FlagKind, Macros, collect, directives, flags};
use proptest::prelude::*;
use std::fs;
use std::path::Path;

/// Each header as `name=path`, with a `+` if it is beside its includer. `@` stands for the folder.
fn found(files: &[(&str, &str)], source: &str, options: &str) -> Vec<String> {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    for (name, text) in files {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    let root = root.to_str().unwrap();
    let headers = collect(source.as_bytes(), options.replace('@', root).as_bytes(), &[]);
    let lines = headers.into_iter().map(|it| {
        assert_eq!(it.text, fs::read(it.path.as_ref().unwrap()).unwrap());
        let (name, path) = (String::from_utf8(it.name).unwrap(), it.path.unwrap());
        format!("{name}={}{}", path.display(), if it.is_beside { "+" } else { "" })
    });
    lines.map(|line| line.replace(root, "@")).collect()
}

#[test]
fn only_real_directives_count() {
    let source = "\u{feff}#include \"a\"\r\n/* #include \"no\"\n#include \"no\" */\n\
        // goes on \\\n#include \"no\"\nchar *s = \"/*\";\n /**/ # /**/ incl\\\r\nude <b> // c\r\
        x; #include \"no\"\n#if 0\nit's\n%:include \"c\"\n#endif\n#include \"absent\"\n\
        #if __has_include(\"d\")\n";
    let files = ["a", "b", "c", "d", "no"].map(|name| (name, ""));
    assert_eq!(found(&files, source, "-I@"), ["a=@/a", "b=@/b", "c=@/c", "d=@/d"]);
}

#[test]
fn headers_are_found_in_the_order_of_drivers_and_cycles_end() {
    let files = [
        ("one dir/a.h", "#include \"b.h\"\n#include <c.h>\n#include \"../up.h\""),
        ("one dir/b.h", "#include \"./a.h\""),
        ("one dir/c.h", ""),
        ("first/b.h", ""),
        ("first/c.h", ""),
        ("up.h", ""),
    ];
    let expected = [
        "a.h=@/one dir/a.h",
        "b.h=@/one dir/b.h+",
        "c.h=@/first/c.h",
        "../up.h=@/up.h+",
        "./a.h=@/one dir/a.h+",
    ];
    assert_eq!(found(&files, "#include \"a.h\"", "-I @/first -I \"@/one dir\""), expected);
    assert_eq!(found(&files, "", "-include @/up.h"), ["@/up.h=@/up.h"]);
}

#[test]
fn macros_name_headers() {
    let files = [("a.h", "#define NEXT CAT(<b, _2.h>)"), ("b_2.h", ""), ("c.h", ""), ("d.h", "")];
    let source = "#define CAT(a, b) a ## b\n#include M2S(INCLUDE_PATH/a.h)\n#include NEXT\n\
        #if A\n#define EITHER \"c.h\"\n#else\n#define EITHER GIVEN\n#endif\n#include EITHER\n\
        #define h late\n#define LOOP LOOP LOOP\n#include LOOP";
    let options = "-I@ -D INCLUDE_PATH=\"@\" -D XM2S(x)=#x -D M2S(x)=XM2S(x) -DGIVEN=\"d.h\"";
    let expected = ["c.h=@/c.h", "d.h=@/d.h", "@/a.h=@/a.h", "b_2.h=@/b_2.h"];
    assert_eq!(found(&files, source, options), expected);
}

#[test]
fn embedded_headers_include_each_other() {
    let embedded: [(&[u8], &[u8]); 3] =
        [(b"lib/a.h", b"#include \"b.h\""), (b"lib/b.h", b""), (b"unused.h", b"")];
    let headers = collect(b"#include <lib/a.h>", b"", &embedded);
    let names = Vec::from_iter(headers.iter().map(|it| (&it.name[..], it.path.as_deref())));
    assert_eq!(names, [(&b"lib/a.h"[..], None::<&Path>), (b"lib/b.h", None)]);
}

#[test]
fn pipes_folders_and_huge_files_are_passed_over() {
    let scratch = tempfile::tempdir().unwrap();
    let made = std::process::Command::new("mkfifo").arg(scratch.path().join("pipe")).status();
    assert!(made.unwrap().success());
    fs::File::create(scratch.path().join("huge")).unwrap().set_len(1 << 32).unwrap();
    let source = b"#include <pipe>\n#include <huge>\n#include <.>\n#include <>\n#include <a\0b>";
    assert_eq!(collect(source, format!("-I{}", scratch.path().display()).as_bytes(), &[]), []);
}

#[test]
fn a_macro_that_doubles_forever_is_given_up() {
    let mut source = String::from_iter((0..80).map(|n| format!("#define A{n} A{0} A{0}\n", n + 1)));
    source += &format!("#define F(x) x\n#include A0\n#include {}", "F(".repeat(1000));
    assert_eq!(collect(format!("{source}{}", ")".repeat(1000)).as_bytes(), b"", &[]), []);
}

#[test]
fn options_are_split_at_spaces_outside_quotes() {
    let options = br#"-I "a b" -I'c d' -Ie\ f -I /o'neil -I /d'arc -DS=\"s\" -D N -w -I"#;
    let split = Vec::from_iter(flags(options).map(|it| (it.kind, it.operand)));
    let kinds = Vec::from_iter(split.iter().map(|it| it.0));
    let operands = Vec::from_iter(split.iter().map(|it| str::from_utf8(&it.1).unwrap()));
    assert_eq!(operands, ["a b", "c d", "e f", "/o'neil", "/d'arc", "S=\"s\"", "N", "-w", ""]);
    assert_eq!(
        kinds[4..8],
        [FlagKind::Folder, FlagKind::Define, FlagKind::Define, FlagKind::Other]
    );
}

fn soup() -> impl Strategy<Value = String> {
    let pieces = "\n#define |\n#include |\n#if __has_include|A|B|A(x)|(x,...)|x|#|##|(|)|,|\"|'|<|>|\
        /*|*/|//|\\|\r|\n| |??/|-D|-I|=|\0|é";
    let piece = prop::sample::select(Vec::from_iter(pieces.split('|')));
    prop::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1000)
    })]

    #[test]
    fn any_text_is_scanned_in_order(source in soup(), options in soup()) {
        let (mut macros, mut end) = (Macros::new(options.as_bytes()), 0);
        for directive in directives(source.as_bytes()) {
            prop_assert!(end <= directive.span.start && directive.span.end <= source.len());
            end = directive.span.end;
            macros.note(&directive, end, |_| false);
            let probes = directive.probes().into_iter().map(|it| it.1);
            for reading in probes.chain([&directive.body[..]]).flat_map(|it| macros.readings(it)) {
                prop_assert!(reading.given.iter().all(|(_, number)| *number <= end));
            }
        }
    }
}
