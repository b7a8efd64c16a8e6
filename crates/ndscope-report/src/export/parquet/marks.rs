//! Empty files that say whose parts a folder holds. Readers skip them.
//!
//! The name is `_job-HASH`, or `_job-HASH-FROM-TO` for a job whose id may repeat.

use ndscope_format::xxh64::Xxh64;
use ndscope_model::{JobKey, TraceInfo};

const PREFIX: &str = "_job-";

pub fn of_trace(info: &TraceInfo) -> Vec<JobKey> {
    let logs = info.imported.iter().map(|logs| JobKey { id: format!("{logs:?}"), span_ms: None });
    // An id is whatever a manifest says, and so no name for a file.
    let hashed =
        |key: JobKey| JobKey { id: format!("{:016x}", Xxh64::of(key.id.as_bytes())), ..key };
    JobKey::of(&info.runs).into_iter().chain(logs).map(hashed).collect()
}

pub fn name(JobKey { id, span_ms }: &JobKey) -> String {
    let span = span_ms.as_ref().map(|span| format!("-{}-{}", span.start(), span.end()));
    format!("{PREFIX}{id}{}", span.unwrap_or_default())
}

pub fn of_name(name: &str) -> Option<JobKey> {
    let mut parts = name.strip_prefix(PREFIX)?.split('-');
    let id = parts.next()?.to_owned();
    let mut moment = || parts.next()?.parse().ok();
    Some(JobKey { id, span_ms: moment().zip(moment()).map(|(start, end)| start..=end) })
}
