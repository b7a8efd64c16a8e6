//! Pairs each CUDA call's entry with its return.

use super::blame;
use super::names::Name;
use crate::opencl::ThreadState;
use ndscope_format::cuda::errors;
use ndscope_format::cuda::records::Refused;
use ndscope_model::{Call, CallDetails, Failure, Fold, OpenCall, SiteId};

/// Calls hardly nest, so a deeper stack means that returns were lost.
const MAX_OPEN_CALLS: usize = 16;

/// One thread's calls that have not returned.
#[derive(Default)]
pub struct OpenCalls {
    calls: Vec<Open>,
    /// Both are about the innermost call.
    refused: Option<Refused>,
    fails_at: Option<SiteId>,
}

#[derive(Clone, Copy)]
pub struct Open {
    pub name: Name,
    pub correlation: u32,
    start_ns: u64,
    site: SiteId,
    was_shown: bool,
}

/// The trace keeps no arguments, but for those that the driver refused.
struct Details<'a> {
    name: Name,
    refused: Option<&'a Refused>,
    status: Option<u32>,
}

impl CallDetails for Details<'_> {
    fn describe(&self) -> String {
        let arguments = self.refused.and_then(blame::arguments).unwrap_or("…".into());
        let result = self.status.map(|status| errors::name(self.name.is_of_driver, status));
        let result = result.map(|name| format!(" = {name}")).unwrap_or_default();
        format!("{}({arguments}){result}", self.name.text)
    }
}

impl Open {
    fn describe(&self) -> String {
        Details { name: self.name, refused: None, status: None }.describe()
    }
}

impl OpenCalls {
    #[inline]
    pub(super) fn enter(&mut self, name: Name, correlation: u32, start_ns: u64) {
        if self.calls.len() == MAX_OPEN_CALLS {
            self.calls.clear();
        }
        let site = SiteId::default();
        self.calls.push(Open { name, correlation, start_ns, site, was_shown: false });
    }

    /// Returns the correlation id of the innermost call, whose site this is.
    pub(super) fn called_at(&mut self, site: SiteId) -> Option<u32> {
        let open = self.calls.last_mut()?;
        open.site = site;
        Some(open.correlation)
    }

    pub(super) fn was_refused(&mut self, refused: Refused) {
        self.refused = Some(refused);
    }

    pub(super) fn fails_at(&mut self, site: SiteId) {
        self.fails_at = Some(site);
    }

    /// `None` if the entry was in a damaged part.
    #[inline]
    pub(super) fn leave(
        &mut self,
        status: u32,
        thread: u32,
        now: u64,
        fold: &mut impl Fold,
    ) -> Option<Open> {
        let (refused, site) = (self.refused.take(), self.fails_at.take());
        let open @ Open { name, start_ns, .. } = self.calls.pop()?;
        let details = Details { name, refused: refused.as_ref(), status: Some(status) };
        fold.call(&Call {
            index: name.index,
            name: name.text,
            kind: name.kind,
            site: site.unwrap_or(open.site),
            thread,
            start_ns,
            end_ns: now.max(start_ns),
            failed: site.is_some(),
            details: &details,
        });
        if let Some(site) = site {
            let (argument, reason) = blame::blame(status, details.refused).unzip();
            fold.failure(&Failure {
                call: name.text,
                error: errors::name(name.is_of_driver, status),
                argument,
                reason,
                described: details.describe(),
                site,
                is_query: name.text.contains("Get"),
                no_platform: false,
            });
        }
        Some(open)
    }

    pub fn open_calls(&self, thread: &ThreadState, end_ns: u64) -> impl Iterator<Item = OpenCall> {
        self.calls.iter().map(move |open| OpenCall {
            thread: thread.id,
            thread_name: thread.name.clone(),
            index: open.name.index,
            kind: open.name.kind,
            call: open.name.text,
            described: open.describe(),
            launching: None,
            elapsed_ns: end_ns.saturating_sub(open.start_ns),
        })
    }

    /// The open calls that began before a time and were not returned from here before.
    pub fn newly_slow(&mut self, started_before: u64) -> Vec<(u64, String)> {
        let slow = self.calls.iter_mut().filter(|open| open.start_ns < started_before);
        let show = |open: &mut Open| {
            (!std::mem::replace(&mut open.was_shown, true))
                .then(|| (open.start_ns, open.describe()))
        };
        slow.filter_map(show).collect()
    }
}
