//! Safe handles on what libclang has parsed.

use super::library::Library;
use clang_sys::{
    CXChildVisit_Continue, CXChildVisitResult, CXClientData, CXCursor, CXCursorKind,
    CXDiagnostic_Error, CXEval_Int, CXIndex, CXSourceLocation, CXTranslationUnit, CXType,
    CXType_Invalid, CXTypeKind, CXUnsavedFile, CXVisit_Continue, CXVisitorResult,
};
use std::ffi::CString;
use std::ptr::null_mut;

/// Calls libclang with handles that the holder's lifetime keeps valid.
macro_rules! clang {
    ($parsed:expr, $name:ident($($argument:expr),*)) => {
        // SAFETY: every handle comes from a translation unit that is still borrowed.
        unsafe { ($parsed.library.$name)($($argument),*) }
    };
}

pub struct Parsed {
    library: &'static Library,
    index: CXIndex,
    unit: CXTranslationUnit,
}

impl Parsed {
    /// `None` if libclang gives up altogether.
    pub fn new(library: &'static Library, text: &str, arguments: &[String]) -> Option<Self> {
        let name = c"kernel.cl";
        let arguments = arguments.iter().map(|it| CString::new(it.as_str()).ok());
        let arguments: Vec<CString> = arguments.collect::<Option<_>>()?;
        let pointers = Vec::from_iter(arguments.iter().map(|it| it.as_ptr()));
        let mut file = CXUnsavedFile {
            Filename: name.as_ptr(),
            Contents: text.as_ptr().cast(),
            Length: text.len() as _,
        };
        let mut parsed = Self { library, index: null_mut(), unit: null_mut() };
        parsed.index = clang!(parsed, clang_createIndex(0, 0));
        let (list, count) = (pointers.as_ptr(), pointers.len() as i32);
        parsed.unit = clang!(
            parsed,
            clang_parseTranslationUnit(parsed.index, name.as_ptr(), list, count, &mut file, 1, 0)
        );
        (!parsed.unit.is_null()).then_some(parsed)
    }

    /// Each with its offset in the text.
    pub fn errors(&self) -> Vec<(usize, String)> {
        let error = |at| {
            let it = clang!(self, clang_getDiagnostic(self.unit, at));
            let is_error = clang!(self, clang_getDiagnosticSeverity(it)) >= CXDiagnostic_Error;
            let error = is_error.then(|| {
                let message = self.library.text(clang!(self, clang_getDiagnosticSpelling(it)));
                (self.offset(clang!(self, clang_getDiagnosticLocation(it))), message)
            });
            clang!(self, clang_disposeDiagnostic(it));
            error
        };
        (0..clang!(self, clang_getNumDiagnostics(self.unit))).filter_map(error).collect()
    }

    pub fn root(&self) -> Cursor<'_> {
        Cursor { parsed: self, raw: clang!(self, clang_getTranslationUnitCursor(self.unit)) }
    }

    fn offset(&self, location: CXSourceLocation) -> usize {
        let mut offset = 0;
        clang!(
            self,
            clang_getFileLocation(location, null_mut(), null_mut(), null_mut(), &mut offset)
        );
        offset as usize
    }
}

impl Drop for Parsed {
    fn drop(&mut self) {
        clang!(self, clang_disposeTranslationUnit(self.unit));
        clang!(self, clang_disposeIndex(self.index));
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    parsed: &'a Parsed,
    raw: CXCursor,
}

impl<'a> Cursor<'a> {
    fn other(self, raw: CXCursor) -> Option<Self> {
        (clang!(self.parsed, clang_Cursor_isNull(raw)) == 0).then_some(Self { raw, ..self })
    }

    pub fn kind(self) -> CXCursorKind {
        self.raw.kind
    }

    pub fn is_expression(self) -> bool {
        (100..200).contains(&self.kind())
    }

    pub fn is_statement(self) -> bool {
        (200..300).contains(&self.kind())
    }

    pub fn name(self) -> String {
        self.parsed.library.text(clang!(self.parsed, clang_getCursorSpelling(self.raw)))
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn collect(it: CXCursor, _: CXCursor, all: CXClientData) -> CXChildVisitResult {
            // SAFETY: `all` is the vector below, which nothing else touches meanwhile.
            unsafe { &mut *all.cast::<Vec<CXCursor>>() }.push(it);
            CXChildVisit_Continue
        }
        let mut all = Vec::<CXCursor>::new();
        clang!(self.parsed, clang_visitChildren(self.raw, collect, (&raw mut all).cast()));
        all.into_iter().map(|raw| Self { raw, ..self }).collect()
    }

    /// In bytes of the text.
    pub fn extent(self) -> (usize, usize) {
        let range = clang!(self.parsed, clang_getCursorExtent(self.raw));
        let start = clang!(self.parsed, clang_getRangeStart(range));
        let end = clang!(self.parsed, clang_getRangeEnd(range));
        (self.parsed.offset(start), self.parsed.offset(end))
    }

    /// Where a declaration has its name.
    pub fn offset(self) -> usize {
        self.parsed.offset(clang!(self.parsed, clang_getCursorLocation(self.raw)))
    }

    pub fn referenced(self) -> Option<Self> {
        self.other(clang!(self.parsed, clang_getCursorReferenced(self.raw)))
    }

    pub fn definition(self) -> Option<Self> {
        self.other(clang!(self.parsed, clang_getCursorDefinition(self.raw)))
    }

    /// The same for all declarations of one thing.
    pub fn canonical(self) -> Self {
        Self { raw: clang!(self.parsed, clang_getCanonicalCursor(self.raw)), ..self }
    }

    pub fn initializer(self) -> Option<Self> {
        self.other(clang!(self.parsed, clang_Cursor_getVarDeclInitializer(self.raw)))
    }

    pub fn is_static(self) -> bool {
        clang!(self.parsed, clang_Cursor_hasVarDeclGlobalStorage(self.raw)) == 1
    }

    /// The value of a constant integer expression.
    pub fn integer(self) -> Option<i64> {
        let result = clang!(self.parsed, clang_Cursor_Evaluate(self.raw));
        if result.is_null() {
            return None;
        }
        let is_integer = clang!(self.parsed, clang_EvalResult_getKind(result)) == CXEval_Int;
        let value = is_integer.then(|| clang!(self.parsed, clang_EvalResult_getAsLongLong(result)));
        clang!(self.parsed, clang_EvalResult_dispose(result));
        value
    }

    /// Of a member, in bytes.
    pub fn offset_in_record(self) -> u64 {
        clang!(self.parsed, clang_Cursor_getOffsetOfField(self.raw)).max(0) as u64 / 8
    }

    pub fn enumerator_value(self) -> i64 {
        clang!(self.parsed, clang_getEnumConstantDeclValue(self.raw))
    }

    /// Equal for one declaration, while it is parsed.
    pub fn identity(self) -> usize {
        self.raw.data[0] as usize
    }

    pub fn ty(self) -> ClangType<'a> {
        ClangType::canonical(self.parsed, clang!(self.parsed, clang_getCursorType(self.raw)))
    }

    /// Of the type as it is written, which a typedef may have lowered.
    pub fn alignment(self) -> u64 {
        let ty = clang!(self.parsed, clang_getCursorType(self.raw));
        clang!(self.parsed, clang_Type_getAlignOf(ty)).max(1) as u64
    }

    pub fn result(self) -> ClangType<'a> {
        ClangType::canonical(self.parsed, clang!(self.parsed, clang_getCursorResultType(self.raw)))
    }
}

#[derive(Clone, Copy)]
pub struct ClangType<'a> {
    parsed: &'a Parsed,
    /// Without typedefs.
    raw: CXType,
    written: CXType,
}

impl<'a> ClangType<'a> {
    fn canonical(parsed: &'a Parsed, written: CXType) -> Self {
        Self { parsed, raw: clang!(parsed, clang_getCanonicalType(written)), written }
    }

    /// Equal for types that are written alike, while they are parsed.
    pub fn identity(self) -> usize {
        self.written.data[0] as usize
    }

    pub fn kind(self) -> CXTypeKind {
        self.raw.kind
    }

    pub fn spelling(self) -> String {
        self.parsed.library.text(clang!(self.parsed, clang_getTypeSpelling(self.raw)))
    }

    /// With typedefs.
    pub fn written(self) -> String {
        self.parsed.library.text(clang!(self.parsed, clang_getTypeSpelling(self.written)))
    }

    pub fn pointee(self) -> Self {
        self.part(|it| clang!(self.parsed, clang_getPointeeType(it)))
    }

    pub fn element(self) -> Self {
        self.part(|it| clang!(self.parsed, clang_getElementType(it)))
    }

    /// libclang does not look behind a typedef for it.
    fn part(self, part: impl Fn(CXType) -> CXType) -> Self {
        let (raw, written) = (part(self.raw), part(self.written));
        let written = if written.kind == CXType_Invalid { raw } else { written };
        Self { written, ..Self::canonical(self.parsed, raw) }
    }

    /// Of a struct, a union or an enum.
    pub fn declaration(self) -> Cursor<'a> {
        Cursor { parsed: self.parsed, raw: clang!(self.parsed, clang_getTypeDeclaration(self.raw)) }
    }

    /// Also those without a name.
    pub fn members(self) -> Vec<Cursor<'a>> {
        extern "C" fn collect(it: CXCursor, all: CXClientData) -> CXVisitorResult {
            // SAFETY: `all` is the vector below, which nothing else touches meanwhile.
            unsafe { &mut *all.cast::<Vec<CXCursor>>() }.push(it);
            CXVisit_Continue
        }
        let mut all = Vec::<CXCursor>::new();
        clang!(self.parsed, clang_Type_visitFields(self.raw, collect, (&raw mut all).cast()));
        all.into_iter().map(|raw| Cursor { parsed: self.parsed, raw }).collect()
    }

    /// What an atomic type holds.
    pub fn value(self) -> Self {
        Self::canonical(self.parsed, clang!(self.parsed, clang_Type_getValueType(self.raw)))
    }

    pub fn length(self) -> Option<u64> {
        clang!(self.parsed, clang_getNumElements(self.raw)).try_into().ok()
    }

    /// By clang's numbering. The type must be valid.
    pub fn address_space(self) -> u32 {
        clang!(self.parsed, clang_getAddressSpace(self.raw))
    }

    pub fn is_const(self) -> bool {
        clang!(self.parsed, clang_isConstQualifiedType(self.raw)) != 0
    }

    pub fn is_volatile(self) -> bool {
        clang!(self.parsed, clang_isVolatileQualifiedType(self.raw)) != 0
    }

    /// Zero for an incomplete type.
    pub fn bytes(self) -> u64 {
        clang!(self.parsed, clang_Type_getSizeOf(self.raw)).max(0) as u64
    }

    pub fn alignment(self) -> u64 {
        clang!(self.parsed, clang_Type_getAlignOf(self.raw)).max(1) as u64
    }
}
