//! The tasks that one rank takes for all, as the names of their claims have them.

/// Of all ranks, or of a job in which one has failed.
pub const SUMMARY: &str = "summary";
/// Of the ranks that had come by then.
pub const FIRST_SUMMARY: &str = "first-summary";
/// Says that other ranks went on after [`SUMMARY`].
pub const WENT_ON: &str = "went-on";
/// Once those have ended.
pub const FINAL_SUMMARY: &str = "final-summary";
/// Removing an earlier job that had the same id.
pub const REPLACING: &str = "replacing";

const LAST: &str = "last-of-";
const LEAVING: &str = "leaving-";

/// Taken when none of so many ranks runs any more.
pub fn last_of(ranks: usize) -> String {
    format!("{LAST}{ranks}")
}

pub fn is_of_last(task: &str) -> bool {
    task.starts_with(LAST)
}

/// Held by one rank from its program's end until it returns, since it may take other claims till then.
pub fn leaving(rank: u32) -> String {
    format!("{LEAVING}{rank}")
}

pub fn is_of_leaving(task: &str) -> bool {
    task.starts_with(LEAVING)
}

/// Says that a torchrun has had ranks here.
pub fn agent(agent: u64) -> String {
    format!("agent-{agent:016x}")
}
