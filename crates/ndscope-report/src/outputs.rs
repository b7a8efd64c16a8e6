//! `diff --outputs` for a terminal: where two runs part, and the command to run next.

use crate::page::Column::{Left, Right};
use crate::{Page, View};
use ndscope_analysis::diff::{Differs, Outputs, Parting};
use ndscope_model::text::{bytes, count, counted};

/// `next` holds the commands that capture and replay the first launch that differs.
pub fn outputs(outputs: &Outputs, next: &[String], view: &View<'_>) -> String {
    let mut page = Page::new(view.styled);
    match &outputs.first {
        Some(first) => parting(&mut page, first, outputs),
        None if outputs.compared == 0 => page.heading("no launch could be compared"),
        None => page.heading(&format!(
            "both runs have the same memory after each of the {} that could be compared",
            counted(outputs.compared, "launch")
        )),
    }
    let rows = outputs.unequal_counts.iter().map(|row| {
        let rank = row.rank.map(|rank| format!(" in rank {rank}")).unwrap_or_default();
        [format!("{}{rank}", row.kernel), count(row.launches[0]), count(row.launches[1])]
    });
    let columns = [Left("launched unequally often"), Right("first"), Right("second")];
    page.table(columns, rows, view.limit(10));
    page.gap();
    if let Some(first) = &outputs.first_not_compared {
        let (launches, number) = (counted(outputs.not_compared, "launch"), count(first.launch));
        let note = format!(
            "{launches} could not be compared\nlaunch {number} of {}: {}",
            first.kernel, first.reason
        );
        page.message("note: ", &note);
    }
    if outputs.first.is_none() && outputs.compared != 0 {
        page.message(
            "note: ",
            "--hash-outputs fills new memory with zeros, and runs launches one after another\n\
             if the results differ only without it, look for a read of memory that nothing wrote, or a missing wait",
        );
    }
    for (purpose, command) in
        ["to capture it", "to run it on the second run's device"].iter().zip(next)
    {
        page.line(&format!("{purpose}: {command}"));
    }
    page.into_text()
}

fn parting(page: &mut Page, first: &Parting, outputs: &Outputs) {
    let name = first.argument_name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    let rank = first.rank.map(|rank| format!(" in rank {rank}")).unwrap_or_default();
    page.heading(&format!(
        "the runs part at launch {} of {}{rank}, in argument {}{name}",
        count(first.launch),
        first.kernel,
        first.argument
    ));
    let listed =
        |indices: &[usize]| Vec::from_iter(indices.iter().map(usize::to_string)).join(", ");
    let others = listed(&first.other_inputs);
    page.line(&match first.differs {
        Differs::InSize => {
            format!(
                "it has {} in the first run and {} in the second",
                bytes(first.bytes[0]),
                bytes(first.bytes[1])
            )
        }
        Differs::BeforeLaunch => {
            "it differed already as the launch began, so the host or a copy put other data there"
                .into()
        }
        Differs::AfterLaunch if others.is_empty() => {
            "every argument was the same as the launch began, so the kernel computed another result"
                .into()
        }
        Differs::AfterLaunch => "it was the same as the launch began".into(),
    });
    if !others.is_empty() {
        page.line(&format!("other arguments that differed as it began: {others}"));
    }
    if !first.same_memory.is_empty() {
        page.line(&format!(
            "the same memory is also that of these arguments: {}",
            listed(&first.same_memory)
        ));
    }
    if first.has_several_threads {
        page.line("several threads launch this kernel, so the runs may differ only in their order");
    }
    if first.has_other_sizes {
        page.line("the launch's global size, group size or offset differs too");
    }
    page.line(&format!(
        "{} before it had the same memory; in all, {} of {} differ",
        counted(first.agreeing_before, "launch"),
        count(outputs.differing),
        count(outputs.compared)
    ));
}
