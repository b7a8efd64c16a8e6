//! A launch's profile as annotated source, for a terminal.

pub(crate) mod figures;
#[cfg(test)]
mod tests;
pub(crate) mod words;

use crate::annotated::{Tables, listing};
use crate::instrumented::{self, id};
use crate::snippet::Message;
use crate::{Page, Screen};
use annotate_snippets::Level;
use ndscope_analysis::profile::Profile;
use ndscope_model::text::{counted, duration};

pub struct View<'a> {
    pub screen: Screen,
    /// Not only those near code that ran.
    pub all_lines: bool,
    /// What to run next.
    pub next: Option<&'a str>,
}

pub fn page(profile: &Profile, view: &View<'_>) -> String {
    let (lines, screen) = (&profile.figures, view.screen);
    let mut page = Page::new(screen.styled);
    let (time, work_items) = (duration(lines.plain_ns), counted(lines.work_items, "work-item"));
    page.paragraph(
        "",
        &format!("{}: {time} for {work_items} on {}", lines.kernel, lines.device),
        screen,
    );
    if !lines.printed.is_empty() {
        page.gap();
        page.heading("printf");
        instrumented::printed(&mut page, &Vec::from_iter(&lines.printed));
    }
    instrumented::unprinted(&mut page, lines.unprinted);

    let sheet = figures::sheet(profile);
    let files = listing::files(&sheet, view.all_lines);
    Tables::new(&sheet, &files, screen.width).show(&mut page);
    page.gap();
    if files.is_empty() {
        page.line("no line with code ran");
    }
    for (label, text) in [("modelled: ", words::model(lines)), ("measured: ", words::clock(lines))]
    {
        text.into_iter().for_each(|text| page.paragraph(label, &text, screen));
    }
    for advice in &lines.findings {
        let message = Message {
            level: Level::WARNING,
            id: &id(advice.id),
            title: &advice.message,
            places: vec![(&advice.place, "modelled".into())],
            notes: Vec::new(),
            help: Some(&advice.remedy),
        };
        page.draw(&message, screen);
    }
    for omission in &lines.omissions {
        instrumented::omission(&mut page, omission, "the figures leave this out".into(), screen);
    }
    let closing =
        [("roofline: ", words::roofline(profile)), ("", instrumented::difference(&profile.output))];
    for (label, text) in closing {
        page.gap();
        text.into_iter().for_each(|text| page.paragraph(label, &text, screen));
    }
    page.gap();
    view.next.into_iter().for_each(|next| page.line(next));
    format!("{}\n", page.into_text().trim_end())
}
