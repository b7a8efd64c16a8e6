//! Where the debugger's launches come from: capsules, or a program.

use crate::Interrupt;
use ndscope_capsule::Capsule;
use ndscope_model::kernel::SourceFile;

/// Errors are messages for the user.
pub trait Launches {
    /// The launches that are known before any run: capsules, but none of a program's.
    fn known(&self) -> Vec<Offer>;

    /// Goes back to before the first launch. A program is ended if it runs, and started anew.
    fn start(&mut self) -> Result<(), String>;

    /// Lets go of the last offer, and waits for the next.
    fn next(&mut self, interrupt: &Interrupt) -> Result<Next, String>;

    /// Launches with this identity need no longer be offered. Some may be, all the same.
    fn pass_over(&mut self, identity: u64);

    /// Every later launch is wanted again.
    fn reconsider(&mut self);

    /// Ends the program, if one runs.
    fn end(&mut self);
}

/// Capsules, in the order in which they are given.
pub struct Capsules {
    offers: Vec<Offer>,
    next: usize,
}

impl Capsules {
    pub fn new(capsules: Vec<Capsule>) -> Self {
        let offer = |(capsule, identity): (Capsule, u64)| {
            let number = capsule.manifest.captured.as_ref().map_or(1, |it| it.launch.max(1));
            Offer { capsule, identity, number, is_temporary: false }
        };
        Self { offers: capsules.into_iter().zip(0..).map(offer).collect(), next: 0 }
    }
}

impl Launches for Capsules {
    fn known(&self) -> Vec<Offer> {
        self.offers.clone()
    }

    fn start(&mut self) -> Result<(), String> {
        self.next = 0;
        Ok(())
    }

    fn next(&mut self, _: &Interrupt) -> Result<Next, String> {
        self.next += 1;
        let offer = self.offers.get(self.next - 1).cloned();
        Ok(offer.map_or(Next::Ended(Finish::default()), |it| Next::Offer(it.into())))
    }

    fn pass_over(&mut self, _: u64) {}

    fn reconsider(&mut self) {}

    fn end(&mut self) {}
}

pub enum Next {
    Offer(Box<Offer>),
    /// A launch could not be captured. There may be more.
    Missed {
        kernel: String,
        why: String,
    },
    /// The program goes on, and `next` may be called again.
    Interrupted,
    Ended(Finish),
}

#[derive(Clone)]
pub struct Offer {
    /// Its files last until the next call of `next`, `start` or `end`. It may have no output.
    pub capsule: Capsule,
    /// The same for all launches of one kernel with one source and the same options.
    pub identity: u64,
    /// Among the launches of the kernels with this name, from 1, also those passed over.
    pub number: u64,
    /// The capsule is one of a program's, and its path means nothing to the user.
    pub is_temporary: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Finish {
    /// Such as "exit status 0". `None` for capsules.
    pub ending: Option<String>,
    /// The program's exit status, or 128 and its signal.
    pub status: Option<i32>,
    /// Why no launch was seen, if none was.
    pub silence: Option<String>,
    /// Why the program may have made launches that were neither offered nor missed.
    pub gaps: Vec<String>,
    /// All that the program built, whether or not it launched their kernels.
    pub programs: Vec<BuiltProgram>,
}

#[derive(Clone, Debug, Default)]
pub struct BuiltProgram {
    /// Named as a capsule of it would name them. Empty for a binary or SPIR-V.
    pub files: Vec<SourceFile>,
}
