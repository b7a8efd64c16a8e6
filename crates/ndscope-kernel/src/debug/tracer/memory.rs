//! Notes what is read and written through pointers and subscripts.

use super::Errand;
use super::variables::{bits, distance};
use crate::analysis::Touch;
use crate::debug::words::{IS_PRIVATE, MAY_BE_PRIVATE, event};
use crate::rewrite::{Access, Mode, Notes, Rewriter, lanes};
use crate::syntax::{Builtin, Kind, Node, Root, Shape, Space, Use};
use std::fmt::Write;

impl crate::syntax::Program {
    /// The addresses in one realm can be compared.
    pub fn realm(&self, space: Space) -> u64 {
        u64::from(space == Space::Local && !self.has_generic)
    }
}

impl<'a, M: Mode<'a>> Rewriter<'a, M> {
    /// The space that `__nd_byte_at` takes, and the address in its realm.
    pub(super) fn in_realm(&self, pointer: &str, space: Space) -> (u8, String) {
        match self.program.has_generic && space != Space::Constant {
            true => {
                (Space::Generic as u8, format!("(__nd_ulong)(const volatile void *)({pointer})"))
            }
            false => (space as u8, format!("(__nd_ulong)({pointer})")),
        }
    }

    pub fn is_traced(&self, touch: &Touch<'a>) -> bool {
        let is_wanted = || touch.usage.writes() || touch.is_atomic || self.is_observing(touch);
        self.tracer.is_some() && !touch.node.is_copy() && is_wanted()
    }

    /// A spent work-item has left its loops early, so what it would write is wrong, and may go astray.
    pub fn trace_condition(&self, touch: &Touch<'a>) -> Option<String> {
        (self.is_traced(touch) && touch.usage.writes()).then(|| "__nd_goes_on".into())
    }

    fn is_observing(&self, touch: &Touch<'a>) -> bool {
        let is_wanted = self.is_recorded() || touch.space != Space::Local;
        is_wanted && self.tracer().analysis.sharing.observing.contains(&touch.node.id)
    }

    fn head(&self, kind: usize, space: Space) -> u64 {
        let flags = match space {
            Space::Private => MAY_BE_PRIVATE | IS_PRIVATE,
            Space::Generic => MAY_BE_PRIVATE,
            _ => 0,
        };
        self.program.realm(space) << 32 | flags | kind as u64
    }

    /// `value` is the variable that holds what is read or written.
    pub fn trace_access(&self, access: &Access<'a>, value: &str) -> Notes {
        let (Access { touch, object, shift, .. }, mut notes) = (access, Notes::default());
        if !self.is_traced(touch) {
            return notes;
        }
        let (node, (_, address)) = (touch.node, self.in_realm(object, touch.space));
        let address = format!("({address} + {shift})");
        if self.is_observing(touch) {
            if self.is_recorded() {
                let head = self.head(event::SEEN, touch.space);
                notes.loaded = self.note_part(head, &address, value, node) + "; ";
            }
            if touch.space != Space::Local {
                notes.loaded += &fold(value, node);
            }
        }
        match touch.root {
            _ if !touch.usage.writes() => {}
            _ if !self.is_recorded() => {
                let piece = |&(start, bytes): &(u64, u64)| {
                    self.watch(touch.space, &format!("({address} + {start})"), bytes)
                };
                notes.stored = touch.pieces.iter().map(piece).collect();
            }
            Root::Variable(id) if touch.space == Space::Private => {
                let whole = format!("&{}", self.program.variables[id].name);
                let offset = format!("({} + {shift})", distance(&whole, object));
                let note = |slot: u64| {
                    self.note_part(slot << 32 | event::VALUE as u64, &offset, value, node)
                };
                notes.stored = self.slot(id).map(note).unwrap_or_default() + "; ";
            }
            Root::Temporary(_) => {}
            _ => {
                notes.stored =
                    self.note_part(self.head(event::STORE, touch.space), &address, value, node)
                        + "; "
            }
        }
        notes
    }

    /// What such a function stores is read back. `arguments` are variables.
    pub fn trace_builtin(&self, access: &Access<'a>, arguments: &[String]) -> Notes {
        let (Access { touch, object, shift, .. }, mut notes) = (access, Notes::default());
        if !self.is_traced(touch) {
            return notes;
        }
        let (call, (space, address)) = (touch.node, self.in_realm(object, touch.space));
        let (address, bytes) = (format!("({address} + {shift})"), touch.bytes());
        let result = format!("__nd_v{}", call.id);
        let read_back = |kind| {
            format!(
                "__nd_note_bytes({}UL, {address}, {space}, {address}, {bytes}); ",
                self.head(kind, touch.space)
            )
        };
        if touch.is_atomic || self.is_observing(touch) && touch.space != Space::Local {
            notes.loaded = fold(&result, call);
        }
        if !self.is_recorded() {
            if touch.usage.writes() {
                notes.stored = self.watch(touch.space, &address, bytes);
            }
            return notes;
        }
        let gives_old = touch.is_atomic && call.ty.number().is_some() && call.ty.bytes == bytes;
        if gives_old {
            let head = self.head(event::SEEN, touch.space);
            notes.loaded += &(self.note_part(head, &address, &result, call) + "; ");
        } else if touch.usage == Use::Read {
            notes.loaded += &read_back(event::SEEN);
        }
        if touch.usage.writes() {
            let ticket = if touch.is_atomic {
                "__nd_if(__nd->state, __nd_on_atomic(__nd_active(__nd->state))); "
            } else {
                ""
            };
            notes.stored = ticket.to_owned() + &read_back(event::STORE);
        }
        let compares = matches!(&call.kind, Kind::Builtin(name) if name.starts_with("atomic_compare_exchange"));
        if let Some(expected) =
            call.children.get(1).and_then(|it| it.ty.target()).filter(|_| compares)
        {
            let (head, (space, address)) = (
                self.head(event::STORE, expected.space),
                self.in_realm(&arguments[1], expected.space),
            );
            _ = write!(
                notes.stored,
                "__nd_note_bytes({head}UL, {address}, {space}, {address}, {bytes}); "
            );
        }
        notes
    }

    /// Statements that spring the traps whose memory a store overlaps.
    fn watch(&self, space: Space, address: &str, bytes: u64) -> String {
        let test = |(trap, watched_bytes)| {
            format!(
                "if (__nd_overlaps({address}, {bytes}, __nd->watched{trap}, {watched_bytes})) (void)__nd_written({trap}); "
            )
        };
        self.watches(space).map(test).collect()
    }

    /// The traps that watch memory into which a pointer into `space` may point, with their bytes.
    fn watches(&self, space: Space) -> impl Iterator<Item = (usize, u64)> {
        let slots = &self.tracer().analysis.slots;
        self.tracer().errands().iter().filter_map(move |errand| {
            let Errand::Watch { address, bytes, trap } = errand else { return None };
            let its = slots.objects[slots.number(address.object)?].space;
            (its == space || [its, space].contains(&Space::Generic)).then_some((*trap, *bytes))
        })
    }

    /// `None` unless `call` starts an asynchronous copy that is to be noted.
    pub fn trace_copy(&mut self, call: &'a Node) -> Option<String> {
        self.tracer.as_ref()?;
        let Some((_, Builtin::AsyncCopy { is_strided })) = call.builtin() else { return None };
        let arguments = call.children.get(..3 + usize::from(is_strided))?;
        let (to, from) = (arguments[0].ty.target()?, arguments[1].ty.target()?);
        let (mut text, mut names) = (String::from("({ "), Vec::new());
        for argument in arguments {
            let (name, value) = (format!("__nd_b{}", argument.id), self.node(argument));
            text += &self.declare_if(argument, &name, None, &value);
            self.replaced.insert(argument.id, name.clone());
            names.push(name);
        }
        let ((_, target), (space, source)) =
            (self.in_realm(&names[0], to.space), self.in_realm(&names[1], from.space));
        let [to_step, from_step] = [to, from].map(|it| match names.get(3) {
            Some(stride) if it.space != Space::Local => {
                format!("(__nd_ulong){stride} * {}", it.bytes)
            }
            _ => it.bytes.to_string(),
        });
        let count = &names[2];
        if self.is_recorded() {
            _ = write!(
                text,
                "__nd_if(__nd->stores, __nd_on_copy(__nd_active(__nd->stores), {}UL, {target}, {to_step}, {space}, {source}, \
                 {from_step}, {count}, {}, __nd_group_items())); ",
                self.head(event::STORE, to.space),
                to.used_bytes()
            );
        }
        // The work-item that notes the watched element is the one that is said to write it.
        for (trap, _) in self.watches(to.space) {
            let element = format!("(__nd->watched{trap} - {target}) / ({to_step})");
            _ = write!(
                text,
                "if ({element} < {count} && {element} % __nd_group_items() == __nd->member) (void)__nd_written({trap}); "
            );
        }
        Some(format!("{text}{}; }})", self.copy_with(call, Self::node)))
    }
}

/// Statements that mix a number's lanes into what the work-item has observed.
fn fold(value: &str, node: &Node) -> String {
    let lanes = match node.ty.shape {
        Shape::Number(_) | Shape::Bool => lanes(node, value),
        _ => Vec::new(),
    };
    let mix = |lane: String| {
        format!("__nd->observed = __nd_mix(__nd->observed, {}); ", bits(&lane, &node.ty))
    };
    lanes.into_iter().map(mix).collect()
}
