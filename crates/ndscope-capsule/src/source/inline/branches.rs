//! The conditional branches around a point of the source.
//!
//! Directives are numbered in order, and a branch has the number of the one that opens it. What
//! lies outside all conditions is in branch 0.

use ndscope_format::includes::Directive;

#[derive(Default)]
pub struct Branches {
    open: Vec<Branch>,
    now: usize,
    /// The number at the last `#line`.
    marked: usize,
}

struct Branch {
    number: usize,
    /// For a guard, this is not its number.
    opened: usize,
    /// The macros that it has undefined.
    undefined: Vec<Vec<u8>>,
}

impl Branches {
    pub fn count(&mut self) -> usize {
        self.now += 1;
        self.now
    }

    pub fn now(&self) -> usize {
        self.now
    }

    pub fn mark(&mut self) {
        self.marked = self.count();
    }

    pub fn current(&self) -> usize {
        self.open.last().map_or(0, |branch| branch.number)
    }

    /// Whether the branch is surely taken wherever the present one is.
    pub fn is_open(&self, number: usize) -> bool {
        number == 0 || self.open.iter().any(|branch| branch.number == number)
    }

    /// Whether the directive lies in the present branch.
    pub fn holds(&self, number: usize) -> bool {
        number >= self.current()
    }

    /// Whether the present branch has undefined the macro, as one that corrects a value does.
    pub fn has_undefined(&self, name: &[u8]) -> bool {
        let innermost = self.open.last().filter(|branch| branch.number == branch.opened);
        innermost.is_some_and(|branch| branch.undefined.iter().any(|it| it == name))
    }

    /// A header's guard counts as part of the branch around it.
    pub fn enter(&mut self, is_guard: bool) {
        let opened = self.count();
        let number = if is_guard { self.current() } else { opened };
        self.open.push(Branch { number, opened, undefined: Vec::new() });
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// Says whether `directive` ends a branch of a condition that holds a `#line`.
    pub fn follow(&mut self, directive: &Directive, is_guard: bool) -> bool {
        let has_mark = self.open.last().is_some_and(|branch| self.marked > branch.opened);
        match &directive.name[..] {
            [b'i', b'f', ..] => self.enter(is_guard),
            b"else" | [b'e', b'l', b'i', b'f', ..] => {
                self.leave();
                self.enter(false);
                return has_mark;
            }
            b"endif" => {
                self.leave();
                return has_mark;
            }
            b"undef" => {
                let name = directive.subject();
                self.open.last_mut().into_iter().for_each(|it| it.undefined.push(name.to_vec()));
            }
            _ => {}
        }
        false
    }
}
