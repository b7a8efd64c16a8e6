//! Source into a capsule and out again. The system's C preprocessor judges the inlined text.

use ndscope_capsule::{
    Edits, Error, Folder, LineMap, Naming, Places, Sources, Writer, macro_value, prepare,
    prepare_file,
};
use ndscope_format::includes::collect;
use ndscope_model::capsule::{Code, Manifest, Program, Recipe};
use proptest::prelude::*;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const KERNEL: &str = "kernel void scale(global float *a) {\n  a[get_global_id(0)] *= FACTOR;\n}\n";
const HELPER: &str =
    "float helper(float first, float second) {\n  return first * second + first - second;\n}\n";

struct Disk {
    root: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Disk {
    fn with(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let disk = Self { root: scratch.path().canonicalize().unwrap(), _scratch: scratch };
        files.iter().for_each(|(name, text)| _ = disk.write(name, text));
        disk
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// Captures each source and its options, in which `@` is the disk. Several make a link.
    fn capture(&self, units: &[(&str, &str)]) -> Manifest {
        _ = fs::remove_dir_all(self.root.join("capsule"));
        let writer = Writer::create(&self.root.join("capsule")).unwrap();
        let places = Places { working_folder: self.root.clone(), ..Places::default() };
        let mut sources = Sources::new(&writer, places);
        let mut link = Vec::from_iter(units.iter().map(|(source, options)| {
            let options = options.replace('@', self.root.to_str().unwrap());
            let embedded: [(&[u8], &[u8]); 1] = [(b"../given.h", b"given")];
            let headers = collect(source.as_bytes(), options.as_bytes(), &embedded);
            let program = sources.add(source.as_bytes(), &options, &headers, "scale").unwrap();
            let parts = program.source.iter().map(|it| self.folder().read(it).unwrap());
            assert_eq!(Vec::from_iter(parts).concat(), source.as_bytes());
            program
        }));
        let program =
            if link.len() == 1 { link.remove(0) } else { Program { link, ..Program::default() } };
        Manifest {
            kernel: "scale".into(),
            program,
            origins: sources.finish(),
            ..Manifest::default()
        }
    }

    fn folder(&self) -> Folder {
        Folder::open(&self.root.join("capsule")).unwrap()
    }

    fn recipe(&self, manifest: &Manifest, edits: &Edits) -> Recipe {
        prepare(&self.folder(), manifest, edits).unwrap().recipe
    }

    /// The words that the preprocessor makes of a file, or its errors.
    fn preprocess(&self, file: &str, options: &str) -> Result<String, String> {
        let mut command = Command::new("cc");
        command.args(["-E", "-P", "-w", "-undef", "-xc", file]).args(options.split_whitespace());
        let output = command.current_dir(&self.root).output().unwrap();
        let words =
            |text| Vec::from_iter(String::from_utf8_lossy(text).split_whitespace()).join(" ");
        if output.status.success() { Ok(words(&output.stdout)) } else { Err(words(&output.stderr)) }
    }

    /// As [`Self::preprocess`], in a folder of its own where no header is.
    fn words(&self, recipe: &Recipe, more: &str) -> Result<String, String> {
        let alone = Self::with(&[]);
        alone.write("inlined", text(recipe));
        alone.preprocess("inlined", &format!("{} {more}", recipe.options))
    }

    /// Checks that `main.cl` means the same when inlined, with each of the driver's `macros`.
    fn agrees(&self, macros: &[&str]) -> Recipe {
        let recipe = prepare_file(&self.root.join("main.cl"), "", &[]).unwrap().recipe;
        for macros in macros {
            let expected = self.preprocess("main.cl", macros).ok();
            assert_eq!(self.words(&recipe, macros).ok(), expected, "{macros}:\n{}", text(&recipe));
        }
        recipe
    }
}

fn text(recipe: &Recipe) -> &str {
    let Code::Source(text) = &recipe.code else { panic!("no source") };
    str::from_utf8(text).unwrap()
}

fn by_hand(source: &str, options: &str) -> Manifest {
    let program =
        Program { source: vec![source.into()], options: options.into(), ..Program::default() };
    Manifest { kernel: "scale".into(), program, ..Manifest::default() }
}

#[test]
fn source_is_split_where_it_matches_files() {
    let crlf = format!("\u{feff}{}", HELPER.replace('\n', "\r\n"));
    let disk = Disk::with(&[
        ("src/cl/kernels.cl", KERNEL),
        ("src/helper.txt", &crlf),
        ("tiny.cl", "#define FACTOR 2\n"),
        (".hidden/kernels.cl", KERNEL),
        ("old/capsule.json", ""),
        ("old/kernels.cl", KERNEL),
    ]);
    let [kernels, helper] = ["source/cl/kernels.cl", "source/helper.txt"];
    for (source, parts) in [
        (format!("{}\0", KERNEL.trim_end().replace('\n', "\r\n")), &["source/kernels.cl"][..]),
        (
            format!("#define FACTOR 2\n{crlf}\n{KERNEL}\nint last;"),
            &["source/prefix.cl", helper, kernels, "source/suffix.cl"],
        ),
        (format!("{}{}", HELPER.trim_end(), KERNEL), &[helper, kernels]),
        (format!("/* {KERNEL} */"), &["source/program.cl"]),
        (format!("#define X \\\n{KERNEL}"), &["source/program.cl"]),
        (format!("__{KERNEL}"), &["source/program.cl"]),
    ] {
        let manifest = disk.capture(&[(&source, "")]);
        assert_eq!(manifest.program.source, parts, "{source}");
        assert!(manifest.origins.values().all(|it| it.contains("/src/")), "{:?}", manifest.origins);
    }
}

#[test]
fn each_place_is_searched() {
    let disk =
        Disk::with(&[("far/a/b/k.cl", KERNEL), ("far/a/run.py", "pass"), ("here/other", "x")]);
    let (far, usual) = (
        disk.root.join("far"),
        Places { working_folder: disk.root.join("here"), ..Places::default() },
    );
    let with_argument = |word: &str| Places { arguments: vec![word.into()], ..usual.clone() };
    let cases = [
        (usual.clone(), "", 0),
        (usual.clone(), "-I ../far", 1),
        (with_argument("--kernel=../far/a/b/k.cl"), "", 1),
        (with_argument("../far/a/run.py"), "", 1),
        (Places { program_folder: Some(far.clone()), ..usual.clone() }, "", 1),
        (Places { source_dirs: vec![far], ..usual.clone() }, "", 1),
    ];
    for (index, (places, options, found)) in cases.into_iter().enumerate() {
        let writer = Writer::create(&disk.root.join(index.to_string())).unwrap();
        let mut sources = Sources::new(&writer, places);
        sources.add(KERNEL.as_bytes(), options, &[], "scale").unwrap();
        assert_eq!(sources.finish().len(), found, "case {index}");
    }
}

#[test]
fn a_capsule_builds_without_the_files_that_it_came_from() {
    let disk = Disk::with(&[
        ("a b/inc/a.h", "a\n#include \"../up.h\"\n#include <b.h>\n#include \"link/far.h\""),
        ("a b/inc/b.h", "wrong"),
        ("a b/up.h", "up"),
        ("first/b.h", "b"),
        ("else/far.h", "far"),
        ("forced.h", "forced"),
    ]);
    std::os::unix::fs::symlink(disk.root.join("else"), disk.root.join("a b/inc/link")).unwrap();
    let source = "#include \"a.h\"\n#include S(DIR/far.h)\n#include \"../given.h\"\n";
    let options =
        "-I@/first -I \"@/a b/inc\" -include @/forced.h -DDIR=@/else -DX(x)=#x -DS(x)=X(x)";
    let manifest = disk.capture(&[(source, options)]);
    ["a b", "first", "else"].iter().for_each(|it| fs::remove_dir_all(disk.root.join(it)).unwrap());
    let recipe = disk.recipe(&manifest, &Edits::default());
    assert_eq!(disk.words(&recipe, "").unwrap(), "forced a up b far far given");
    assert!(!recipe.options.contains("-I") && !recipe.options.contains("-include"));
}

#[test]
fn files_can_be_named_by_their_origins() {
    let disk = Disk::with(&[("k.cl", KERNEL), ("new/k.cl", KERNEL)]);
    let manifest = disk.capture(&[(&format!("#define FACTOR 2\n{KERNEL}"), "")]);
    let names = |naming, sources| {
        let recipe = disk.recipe(&manifest, &Edits { naming, sources, ..Edits::default() });
        let text = text(&recipe).replace(disk.root.to_str().unwrap(), "@");
        let names = text.lines().filter_map(|it| it.strip_prefix("#line 1 "));
        Vec::from_iter(names.map(|it| it.trim_matches('"').to_owned()))
    };
    let prefix = "@/capsule/source/prefix.cl";
    assert_eq!(names(Naming::Paths, vec![]), [prefix, "@/capsule/source/k.cl"]);
    assert_eq!(names(Naming::Origins, vec![]), [prefix, "@/k.cl"]);
    assert_eq!(names(Naming::Shared, vec![]), ["source/prefix.cl", "@/k.cl"]);
    assert_eq!(names(Naming::Shared, vec![disk.root.join("new/k.cl")])[1], "@/new/k.cl");
}

#[test]
fn a_capsule_cannot_reach_outside() {
    let disk = Disk::with(&[("secret.h", "secret"), ("capsule/k.cl", "")]);
    let secret = disk.root.join("secret.h");
    std::os::unix::fs::symlink(&secret, disk.root.join("capsule/link.h")).unwrap();
    let edits = Edits {
        options: Some(format!("-I {}/capsule/none", disk.root.display())),
        ..Edits::default()
    };
    fs::create_dir(disk.root.join("capsule/none")).unwrap();
    for name in ["../secret.h", "../../secret.h", "link.h", secret.to_str().unwrap()] {
        disk.write("capsule/k.cl", format!("#if __has_include(\"{name}\")\nseen\n#endif\n#ifdef ON\n#include \"{name}\"\n#endif"));
        for edits in [&Edits::default(), &edits] {
            let recipe = disk.recipe(&by_hand("k.cl", ""), edits);
            assert_eq!(disk.words(&recipe, ""), Ok(String::new()), "{name}");
            assert!(disk.words(&recipe, "-DON").unwrap_err().contains("the capsule"));
        }
    }
    for hiding in ["#warning /*", "#if __has_include(<a/*b>)\n#endif", "// ??/"] {
        disk.write("capsule/k.cl", format!("{hiding}\n # include \"{}\"\n// */", secret.display()));
        let recipe = disk.recipe(&by_hand("k.cl", ""), &Edits::default());
        assert!(!text(&recipe).contains("# include"), "{}", text(&recipe));
    }
    for options in ["-I ..", "-I/usr", "-include ../secret.h", "-include link.h", "@more"] {
        let refused = prepare(&disk.folder(), &by_hand("k.cl", options), &Edits::default());
        assert!(matches!(refused, Err(Error::Outside(_))), "{options}");
    }
}

#[test]
fn edits_replace_by_origin_then_name_then_kernel() {
    let source = format!("#include \"h.h\"\n{KERNEL}");
    let disk = Disk::with(&[("k.cl", &source), ("inc/h.h", "old")]);
    let manifest = disk.capture(&[(&format!("prefix\n{source}"), "-I@/inc")]);
    let words = |files: &[(&str, &str)]| {
        let sources = files.iter().map(|(name, text)| disk.write(name, text)).collect();
        let prepared = prepare(&disk.folder(), &manifest, &Edits { sources, ..Edits::default() });
        prepared.map(|it| disk.words(&it.recipe, "").unwrap()).map_err(|it| it.to_string())
    };
    assert_eq!(words(&[("k.cl", "#include \"h.h\"\nnew")]).unwrap(), "prefix old new");
    disk.write("try/mine.h", "mine");
    let other = ("try/other.cl", "#include \"mine.h\"\n#include <h.h>");
    assert_eq!(words(&[other, ("elsewhere/h.h", "new")]).unwrap(), "prefix mine new");
    assert!(words(&[other, ("third.cl", KERNEL)]).unwrap_err().contains("would both replace"));
    assert!(words(&[("typo.h", "")]).unwrap_err().contains("source/inc/h.h"));
    assert!(words(&[("helper.cl", HELPER)]).unwrap_err().contains("does not define scale"));

    disk.write("capsule/k.bin", "scale");
    let program = Program { binary: Some("k.bin".into()), ..Program::default() };
    let binary = Manifest { program, ..manifest };
    let edits = Edits { sources: vec![disk.write("k.cl", "new")], ..Edits::default() };
    assert_eq!(disk.words(&disk.recipe(&binary, &edits), "").unwrap(), "new");
    let edits = Edits { defines: vec![("A".into(), "1".into())], ..Edits::default() };
    assert!(prepare(&disk.folder(), &binary, &edits).is_err());
}

#[test]
fn defines_override_options_and_lines_in_the_right_units() {
    let disk = Disk::with(&[]);
    let main = "#define B 2\n#ifndef C\n#define C 3\n#endif\n#if D > 8\n#undef D\n#define D 8\n#endif\n\
                void scale() { A B C D }";
    let manifest = disk.capture(&[("void scale(); A B", "-DA=5 -DB=2"), (main, "-D A=1 -DD=4")]);
    let captured = disk.recipe(&manifest, &Edits::default());
    let values = ["A", "B", "C", "D", "E"].map(|name| macro_value(&captured, "scale", name));
    assert_eq!(values.map(Option::unwrap_or_default), ["1", "2", "3", "4", ""]);

    let words = |edits| {
        let Code::Link(parts) = disk.recipe(&manifest, &edits).code else { panic!("no link") };
        Vec::from_iter(parts.iter().map(|it| disk.words(it, "").unwrap()))
    };
    let defines = ["A", "B", "C", "D"].map(|name| (name.into(), "9".into())).into();
    let changed = words(Edits { defines, ..Edits::default() });
    assert_eq!(changed, ["void scale(); 5 9", "void scale() { 9 9 9 8 }"]);
    let changed = words(Edits { options: Some("-DA=7".into()), ..Edits::default() });
    assert_eq!(changed, ["void scale(); 5 2", "void scale() { 7 2 3 D }"]);
}

#[test]
fn lines_keep_their_numbers_and_lead_back_to_their_files() {
    let source = format!("#if 0\n#include \"h.h\"\n#else\nat __LINE__\n#endif\n{KERNEL}");
    let disk = Disk::with(&[("it's \"100%\".cl", &source), ("h.h", "\n\n\n")]);
    let manifest = disk.capture(&[(&format!("\n// two\n{source}"), "-I@")]);
    let recipe = disk.recipe(&manifest, &Edits::default());
    assert!(disk.words(&recipe, "").unwrap().starts_with("at 6 "));
    let counted = text(&recipe).lines().position(|line| line.starts_with("at ")).unwrap();
    let found =
        LineMap::of(text(&recipe).as_bytes()).locate("input.cl", counted as u64 + 1).unwrap();
    assert!(
        found.file.ends_with("/capsule/source/it's \"100%\".cl") && found.line == 4,
        "{found:?}"
    );
}

#[test]
fn a_macro_that_is_continued_into_an_empty_line_shifts_no_line() {
    for ending in ["\n", "\r\n"] {
        let header = "#define A(x) \\\n  x \\ \n\n__LINE__\n#define B \\\n".replace('\n', ending);
        let source = "#define C \\\n\n#include \"h.h\"\n__LINE__\n".replace('\n', ending);
        let disk = Disk::with(&[("h.h", &header)]);
        let recipe = disk.recipe(&disk.capture(&[(&source, "-I @")]), &Edits::default());
        assert_eq!(disk.words(&recipe, "").unwrap(), "4 4");
    }
}

#[test]
fn macros_choose_among_headers_and_a_file_may_include_itself() {
    let main = "#ifndef T\n#ifdef A\n#define H \"a.h\"\n#elif B\n#define H \"absent.h\"\n#elif C\n\
                #define H \"c.h\"\n#endif\n#include H\n__LINE__\n#define T 1\n#include \"main.cl\"\n#undef T\n\
                #define T 2\n#include __FILE__\n#else\nT __LINE__\n#endif\n";
    let disk = Disk::with(&[("main.cl", main), ("a.h", "a"), ("c.h", "c \\\n")]);
    let recipe = disk.agrees(&["-DA", "-DB", "-DC", ""]);
    assert_eq!(disk.words(&recipe, "-DA").unwrap(), "a 10 1 17 2 17");
    disk.write("main.cl", "#include \"main.cl\"\n".repeat(3));
    assert!(disk.words(&disk.agrees(&[]), "").unwrap_err().contains("too deeply"));
}

#[test]
fn guarded_headers_are_written_once() {
    let disk = Disk::with(&[
        ("main.cl", "#ifdef A\n#include \"0.h\"\n#endif\n#include \"0.h\""),
        ("40.h", ""),
    ]);
    for level in 0..40 {
        let body = format!("#include \"{}.h\"\n#include \"0.h\"\n", level + 1).repeat(2);
        disk.write(
            &format!("{level}.h"),
            match level % 2 {
                0 => format!(
                    "// c\n#if !defined(G{level})\n#define G{level}\n{body}w{level}\n#endif\n"
                ),
                _ => format!("#pragma once\n{body}w{level}"),
            },
        );
    }
    assert!(text(&disk.agrees(&["", "-DA"])).len() < 100_000);
}

#[test]
fn utf16_is_read_and_a_binary_is_refused() {
    let disk = Disk::with(&[]);
    let units = || "\u{feff}é\r\n__LINE__".encode_utf16();
    let forms = [
        units().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        units().flat_map(u16::to_be_bytes).collect(),
    ];
    for bytes in forms {
        let recipe = prepare_file(&disk.write("k.cl", bytes), "", &[]).unwrap().recipe;
        assert!(text(&recipe).ends_with("\"\né\r\n__LINE__\n"));
    }
    let refused = prepare_file(&disk.write("k.cl", b"\x7fELF\0\0\x01"), "", &[]).unwrap_err();
    assert!(refused.to_string().contains("not OpenCL C"));
}

/// The text of header `index`, which includes only later ones.
fn header(index: usize) -> impl Strategy<Value = String> {
    let later = move || (index + 1..6).prop_map(|it| format!("\"{it}.h\""));
    let line = prop_oneof![
        3 => later().prop_map(|name| format!("#include {name}\n")),
        1 => later().prop_map(move |name| format!("#undef H{index}\n#define H{index} {name}\n")),
        1 => Just(format!("#ifdef H{index}\n#include H{index}\n#endif\n")),
        2 => Just(format!("w{index} __LINE__\n")),
        1 => (1..5).prop_map(|it| format!("#undef G{it}\n")),
        1 => (1..5).prop_map(|it| format!("#define G{it}\n")),
    ];
    let lines = line.prop_recursive(2, 12, 4, |inner| {
        let lines = || prop::collection::vec(inner.clone(), 0..4).prop_map(|it| it.concat());
        ("[AB]", lines(), lines())
            .prop_map(|(name, yes, no)| format!("#ifdef {name}\n{yes}#else\n{no}#endif\n"))
    });
    (0..3, prop::collection::vec(lines, 1..5)).prop_map(move |(form, lines)| {
        match (form, lines.concat()) {
            (0, body) => format!("#ifndef G{index}\n#define G{index}\n{body}#endif\n"),
            (1, body) => format!("#pragma once\n// {index}\n{body}"),
            (_, body) => body,
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(40)
    })]

    #[test]
    fn inlining_changes_no_word(texts in [0, 1, 2, 3, 4].map(header)) {
        let disk = Disk::with(&[("main.cl", &texts[0]), ("5.h", "last\n")]);
        (1..5).for_each(|index| _ = disk.write(&format!("{index}.h"), &texts[index]));
        disk.agrees(&["", "-DA", "-DA -DB"]);
    }
}
