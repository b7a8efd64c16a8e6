//! Finds and loads libclang.

use clang_sys::{
    CXCursor, CXCursorVisitor, CXDiagnostic, CXEvalResult, CXFile, CXIndex, CXSourceLocation,
    CXSourceRange, CXString, CXTranslationUnit, CXType, CXUnsavedFile, CXVisitorResult,
};
use std::ffi::{CStr, c_char, c_int, c_longlong, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

const OLDEST: u32 = 14;
/// The versions that are tested come first.
const VERSIONS: [u32; 9] = [19, 18, 17, 16, 15, 14, 20, 21, 22];

const ADVICE: &str = "install it: `apt install libclang1` on Debian and Ubuntu (libclang1-14 to \
    libclang1-19 all work), `dnf install clang-libs` on Fedora, or `pip install libclang` \
    without root\nLIBCLANG_PATH names the library, or its folder, if it lies elsewhere";

type FieldVisitor = extern "C" fn(CXCursor, *mut c_void) -> CXVisitorResult;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Library {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            /// Its version and its path.
            pub description: String,
            _loaded: libloading::Library,
        }

        impl Library {
            fn bind(loaded: libloading::Library) -> Result<Self, libloading::Error> {
                Ok(Self {
                    // SAFETY: the signatures are those of clang-c/Index.h, which is stable.
                    $($name: *unsafe { loaded.get(stringify!($name).as_bytes()) }?,)*
                    description: String::new(),
                    _loaded: loaded,
                })
            }
        }
    };
}

functions! {
    clang_getClangVersion() -> CXString;
    clang_getCString(CXString) -> *const c_char;
    clang_disposeString(CXString);
    clang_createIndex(c_int, c_int) -> CXIndex;
    clang_disposeIndex(CXIndex);
    clang_parseTranslationUnit(
        CXIndex, *const c_char, *const *const c_char, c_int, *mut CXUnsavedFile, c_uint, c_int
    ) -> CXTranslationUnit;
    clang_disposeTranslationUnit(CXTranslationUnit);
    clang_getNumDiagnostics(CXTranslationUnit) -> c_uint;
    clang_getDiagnostic(CXTranslationUnit, c_uint) -> CXDiagnostic;
    clang_disposeDiagnostic(CXDiagnostic);
    clang_getDiagnosticSeverity(CXDiagnostic) -> c_int;
    clang_getDiagnosticSpelling(CXDiagnostic) -> CXString;
    clang_getDiagnosticLocation(CXDiagnostic) -> CXSourceLocation;
    clang_getTranslationUnitCursor(CXTranslationUnit) -> CXCursor;
    clang_visitChildren(CXCursor, CXCursorVisitor, *mut c_void) -> c_uint;
    clang_getCursorSpelling(CXCursor) -> CXString;
    clang_getCursorExtent(CXCursor) -> CXSourceRange;
    clang_getCursorLocation(CXCursor) -> CXSourceLocation;
    clang_getRangeStart(CXSourceRange) -> CXSourceLocation;
    clang_getRangeEnd(CXSourceRange) -> CXSourceLocation;
    clang_getFileLocation(CXSourceLocation, *mut CXFile, *mut c_uint, *mut c_uint, *mut c_uint);
    clang_getCursorReferenced(CXCursor) -> CXCursor;
    clang_getCursorDefinition(CXCursor) -> CXCursor;
    clang_getCanonicalCursor(CXCursor) -> CXCursor;
    clang_Cursor_isNull(CXCursor) -> c_int;
    clang_Cursor_hasVarDeclGlobalStorage(CXCursor) -> c_int;
    clang_Cursor_getVarDeclInitializer(CXCursor) -> CXCursor;
    clang_Cursor_Evaluate(CXCursor) -> CXEvalResult;
    clang_EvalResult_getKind(CXEvalResult) -> c_int;
    clang_EvalResult_getAsLongLong(CXEvalResult) -> c_longlong;
    clang_EvalResult_dispose(CXEvalResult);
    clang_getCursorType(CXCursor) -> CXType;
    clang_getCursorResultType(CXCursor) -> CXType;
    clang_getCanonicalType(CXType) -> CXType;
    clang_getTypeSpelling(CXType) -> CXString;
    clang_getPointeeType(CXType) -> CXType;
    clang_getElementType(CXType) -> CXType;
    clang_Type_getValueType(CXType) -> CXType;
    clang_getNumElements(CXType) -> c_longlong;
    clang_getAddressSpace(CXType) -> c_uint;
    clang_isConstQualifiedType(CXType) -> c_uint;
    clang_isVolatileQualifiedType(CXType) -> c_uint;
    clang_getTypeDeclaration(CXType) -> CXCursor;
    clang_Type_visitFields(CXType, FieldVisitor, *mut c_void) -> c_uint;
    clang_Cursor_getOffsetOfField(CXCursor) -> c_longlong;
    clang_getEnumConstantDeclValue(CXCursor) -> c_longlong;
    clang_Type_getSizeOf(CXType) -> c_longlong;
    clang_Type_getAlignOf(CXType) -> c_longlong;
}

impl Library {
    pub fn text(&self, string: CXString) -> String {
        // SAFETY: the string comes from this library, and is freed once, after it is copied.
        unsafe {
            let bytes = (self.clang_getCString)(string);
            let text = (!bytes.is_null()).then(|| CStr::from_ptr(bytes).to_string_lossy().into());
            (self.clang_disposeString)(string);
            text.unwrap_or_default()
        }
    }

    fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: libclang's initialisers have no preconditions.
        let loaded = unsafe { libloading::Library::new(path) };
        let mut library = loaded.and_then(Self::bind).map_err(|it| it.to_string())?;
        // SAFETY: it takes nothing.
        let banner = library.text(unsafe { (library.clang_getClangVersion)() });
        let version = banner.split("version ").nth(1).and_then(|it| it.split(' ').next());
        let version = version.unwrap_or_default();
        let major = version.split('.').next().and_then(|it| it.parse::<u32>().ok());
        if major.is_some_and(|it| it < OLDEST) {
            return Err(format!("{} is version {version}, older than {OLDEST}", path.display()));
        }
        library.description = format!("{version} ({})", path.display());
        Ok(library)
    }
}

/// The error says what to install.
pub fn library() -> Result<&'static Library, String> {
    static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
    LIBRARY.get_or_init(find).as_ref().map_err(String::clone)
}

fn find() -> Result<Library, String> {
    let chosen = std::env::var_os("LIBCLANG_PATH").filter(|it| !it.is_empty()).map(PathBuf::from);
    let candidates: Box<dyn Iterator<Item = PathBuf>> = match chosen.clone() {
        Some(folder) if folder.is_dir() => Box::new(inside(folder).into_iter()),
        Some(file) => Box::new([file].into_iter()),
        None => Box::new(
            by_name().chain(
                [usual_folders, pythons_folder]
                    .into_iter()
                    .flat_map(|folders| folders().into_iter().flat_map(inside)),
            ),
        ),
    };
    let mut problem = None;
    for path in candidates {
        match Library::open(&path) {
            Ok(library) => return Ok(library),
            Err(why) if path.exists() => problem = problem.or(Some(why)),
            Err(_) => {}
        }
    }
    let cause = match (problem, chosen) {
        (Some(why), _) => format!("cannot be used: {why}"),
        (None, Some(path)) => format!("is not at LIBCLANG_PATH, {}", path.display()),
        (None, None) => "was not found".into(),
    };
    Err(format!("libclang, which parses kernels, {cause}\n{ADVICE}"))
}

/// For the dynamic linker to look up.
fn by_name() -> impl Iterator<Item = PathBuf> {
    let names = |it| [1, it].map(|suffix| format!("libclang-{it}.so.{suffix}"));
    let unversioned = ["libclang.so.13", "libclang.so.1", "libclang.so"].map(String::from);
    VERSIONS.into_iter().flat_map(names).chain(unversioned).map(PathBuf::from)
}

fn usual_folders() -> Vec<PathBuf> {
    let versioned = VERSIONS.map(|it| PathBuf::from(format!("/usr/lib/llvm-{it}/lib")));
    let conda = std::env::var_os("CONDA_PREFIX").map(|it| Path::new(&it).join("lib"));
    let others = ["/usr/lib64", "/usr/lib", "/usr/local/lib", "/opt/rocm/llvm/lib"];
    versioned.into_iter().chain(conda).chain(others.map(PathBuf::from)).collect()
}

/// That of the Python package `libclang`.
fn pythons_folder() -> Vec<PathBuf> {
    // Without the first entry of the path, nothing is imported from the current folder.
    let script = "import sys; del sys.path[0]; import importlib.util as u; \
                  print(u.find_spec('clang').submodule_search_locations[0])";
    let output = std::process::Command::new("python3").args(["-c", script]).output();
    let folder = output.ok().filter(|it| it.status.success());
    Vec::from_iter(
        folder.map(|it| Path::new(String::from_utf8_lossy(&it.stdout).trim()).join("native")),
    )
}

fn inside(folder: PathBuf) -> Vec<PathBuf> {
    let is_libclang = |name: &str| {
        let rest = name.strip_prefix("libclang").unwrap_or_default();
        let rest = rest.trim_start_matches(|it: char| it == '-' || it.is_ascii_digit());
        rest.starts_with(".so")
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let found = entries.filter(|it| is_libclang(&it.file_name().to_string_lossy()));
    let mut paths = Vec::from_iter(found.map(|it| it.path()));
    paths.sort_by(|a, b| b.cmp(a));
    paths
}
