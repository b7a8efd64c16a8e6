//! The members of structs and unions, and the enumerators of enums.

use super::Type;
use super::cursor::ClangType;
use clang_sys::{CXCursor_EnumConstantDecl, CXType_Enum, CXType_Record};
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub offset: u64,
    /// Without the address space of the whole.
    pub ty: Arc<Type>,
}

#[derive(Default)]
struct Declared {
    members: Vec<Member>,
    enumerators: Vec<(String, i64)>,
}

/// It is shared, since a member may point to its own struct. Such a cycle is never freed.
#[derive(Clone, Default)]
pub struct Contents(Option<Arc<OnceLock<Declared>>>);

impl Contents {
    fn declared(&self) -> Option<&Declared> {
        self.0.as_ref()?.get()
    }
}

/// A type's name tells it from others, also from one parse to the next.
impl PartialEq for Contents {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        to.write_str("…")
    }
}

/// By their declarations.
#[derive(Default)]
pub struct Records(FxHashMap<usize, Contents>);

impl Records {
    pub fn contents(&mut self, of: ClangType<'_>) -> Contents {
        if ![CXType_Record, CXType_Enum].contains(&of.kind()) {
            return Contents::default();
        }
        let declaration = of.declaration();
        if let Some(known) = self.0.get(&declaration.identity()) {
            return known.clone();
        }
        let (shared, mut declared) = (Arc::new(OnceLock::new()), Declared::default());
        self.0.insert(declaration.identity(), Contents(Some(shared.clone())));
        if of.kind() == CXType_Enum {
            let all = declaration.children().into_iter();
            let all = all.filter(|it| it.kind() == CXCursor_EnumConstantDecl);
            declared.enumerators.extend(all.map(|it| (it.name(), it.enumerator_value())));
        } else {
            declared.members.extend(of.members().into_iter().map(|it| Member {
                // Later versions of libclang describe what has no name.
                name: Some(it.name()).filter(|it| !it.contains('(')).unwrap_or_default(),
                offset: it.offset_in_record(),
                ty: Type::of(it.ty(), self).into(),
            }));
        }
        _ = shared.set(declared);
        Contents(Some(shared))
    }
}

impl Type {
    pub fn members(&self) -> &[Member] {
        self.contents.declared().map_or(&[], |it| &it.members)
    }

    pub fn enumerators(&self) -> &[(String, i64)] {
        self.contents.declared().map_or(&[], |it| &it.enumerators)
    }

    /// With its offset. It may lie within anonymous members.
    pub fn member(&self, name: &str) -> Option<(u64, &Member)> {
        self.members().iter().find_map(|it| match &*it.name {
            "" => it.ty.member(name).map(|(offset, inner)| (it.offset + offset, inner)),
            own => (own == name).then_some((it.offset, it)),
        })
    }

    /// All that [`member`](Self::member) finds.
    pub fn named_members(&self) -> Vec<(u64, &Member)> {
        let mut all = Vec::new();
        for member in self.members() {
            if member.name.is_empty() {
                let inner = member.ty.named_members().into_iter();
                all.extend(inner.map(|(offset, it)| (member.offset + offset, it)));
            } else {
                all.push((member.offset, member));
            }
        }
        all
    }
}
