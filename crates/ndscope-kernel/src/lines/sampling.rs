//! The mode that records which lanes of a warp pass a place together, and with what values.

use super::flow::Flow;
use super::model::LANES;
use super::tally::Tally;
use crate::Error;
use crate::analysis::{Provenance, Touch, touches};
use crate::rewrite::{Access, Frame, Given, Guard, Mode, Rewriter};
use crate::runner::Runner;
use crate::syntax::{FunctionId, KERNEL, Kind, Node, NodeId, Space};
use rustc_hash::{FxHashMap, FxHashSet};

const BUFFER: &str = "__nd_events";

/// The events that are aimed at for each site, and for all together.
const SITE_EVENTS: u64 = 32 << 10;
const ALL_EVENTS: u64 = 1 << 20;

#[derive(Clone)]
pub enum Watched<'a> {
    Lanes(&'a Node),
    /// The value is the way that is taken.
    Branch(&'a Node),
    /// The value is the address.
    Access(Touch<'a>, Space),
}

/// The lanes of one pass by one warp, in order, each with its value.
pub type Pass = Vec<(u64, u64)>;

pub type Samples<'a> = Vec<(Watched<'a>, Vec<Pass>)>;

struct Sampling<'a> {
    provenance: &'a Provenance<'a>,
    flow: &'a Flow,
    anchors: FxHashSet<NodeId>,
    events_each: u64,
    sites: Vec<Watched<'a>>,
    expected_events: u64,
    /// The variable with the present path.
    path: String,
}

pub fn sample<'a>(
    runner: &mut Runner<'_, '_>,
    provenance: &'a Provenance<'a>,
    flow: &'a Flow,
    tally: &Tally<'a>,
) -> Result<Samples<'a>, Error> {
    let anchors = FxHashSet::from_iter(tally.busiest.values().map(|it| it.id));
    let mut sites = anchors.len() as u64;
    tally.program.visit(|it| {
        let is_shared = touches(tally.program, it).iter().any(|it| it.space != Space::Private);
        sites += u64::from(flow.runs(it) != 0 && (is_shared || it.condition().is_some()));
    });
    let events_each = (ALL_EVENTS / sites.max(1)).clamp(8 * LANES, SITE_EVENTS);
    let mode = Sampling {
        provenance,
        flow,
        anchors,
        events_each,
        sites: Vec::new(),
        expected_events: 0,
        path: String::new(),
    };
    let rewriter = Rewriter::run(tally.program, mode);

    let words = 3 * (rewriter.mode.expected_events * 3 / 2 + 1024);
    let mut frame = Frame::new(runner.subject);
    frame.define("EVENT_WORDS", words);
    frame.functions += include_str!("sampling.cl");
    frame.keep(Given::buffer(BUFFER, words + 2, &[], true));
    frame.keep(Given::number("__nd_thinning", 0));
    frame.members += "ulong item;";
    frame.entry += "__nd->item = __nd_group() << 16 | __nd_local_item();\n";
    frame.entry += &format!(
        "__nd_uint __nd_path = __nd_mix(__nd_mix(1, __nd_group()), __nd_local_item() / {LANES});\n"
    );
    let mut probe = rewriter.assemble(frame);
    // A full buffer would hold only parts of some passes.
    for thinning in (2..32).step_by(2) {
        if let [_, 0, events @ ..] = runner.run(&probe)?.words(BUFFER) {
            return Ok(rewriter
                .mode
                .sites
                .iter()
                .cloned()
                .zip(passes(events, rewriter.mode.sites.len()))
                .collect());
        }
        probe.give(Given::number("__nd_thinning", thinning));
    }
    Err(Error::Unsupported(ndscope_model::kernel::Omission {
        place: None,
        reason: "one pass has too many events".into(),
    }))
}

/// For each site.
fn passes(events: &[u64], sites: usize) -> Vec<Vec<Pass>> {
    let (mut all, mut repeats) =
        (vec![Vec::<Pass>::new(); sites], FxHashMap::<(u64, u64), u64>::default());
    let mut known = FxHashMap::default();
    for &[place, item, value] in events.as_chunks().0 {
        let Some(passes) = all.get_mut((place as u32 as usize).wrapping_sub(1)) else { continue };
        // The turns of a loop that is made with `goto` have one path.
        let repeat = repeats.entry((place, item)).and_modify(|it| *it += 1).or_default();
        let at = *known.entry((place, item / LANES, *repeat)).or_insert(passes.len());
        if at == passes.len() {
            passes.push(Pass::new());
        }
        passes[at].push((item % LANES, value));
    }
    all.iter_mut().flatten().for_each(|it| it.sort_unstable());
    all
}

impl<'a> Sampling<'a> {
    /// An expression that records `value` at a share of the passes.
    fn event(&mut self, watched: Watched<'a>, runs: u64, value: &str) -> String {
        let rate = (u128::from(self.events_each) << 32) / u128::from(runs.max(1));
        self.expected_events += runs.min(self.events_each);
        self.sites.push(watched);
        format!(
            "__nd_event({}, {}, {}u, {value})",
            self.sites.len() - 1,
            self.path,
            rate.min(u32::MAX.into())
        )
    }

    fn lanes(&mut self, node: &'a Node) -> Option<String> {
        self.anchors
            .contains(&node.id)
            .then(|| self.event(Watched::Lanes(node), self.flow.runs(node), "0"))
    }
}

fn watch_branch<'a>(rewriter: &mut Rewriter<'a, Sampling<'a>>, node: &'a Node) {
    let Some(condition) = node.condition().filter(|it| !matches!(it.kind, Kind::Constant(_)))
    else {
        return;
    };
    let (runs, mut text) = (rewriter.mode.flow.runs(condition), String::from("({ "));
    if runs != 0 {
        let name = rewriter.evaluate(condition, &mut text);
        let value = if node.kind == Kind::Switch { name.clone() } else { format!("{name} != 0") };
        let event = rewriter.mode.event(Watched::Branch(node), runs, &value);
        rewriter.replaced.insert(condition.id, format!("{text} {event}; {name}; }})"));
    }
}

impl<'a> Mode<'a> for Sampling<'a> {
    fn body(rewriter: &mut Rewriter<'a, Self>, body: &'a Node) -> String {
        rewriter.mode.path = "__nd_path".into();
        rewriter.statements(body)
    }

    fn statement(rewriter: &mut Rewriter<'a, Self>, node: &'a Node) -> String {
        let mut before = rewriter.mode.lanes(node).map_or(String::new(), |it| it + ";");
        // It may give a statement expression its value, which it would not within braces.
        if node.kind == Kind::Evaluate && before.pop().is_some() {
            let text = format!("({before}, {})", rewriter.node(&node.children[0]));
            rewriter.replaced.insert(node.children[0].id, text);
            return rewriter.plain(node);
        }
        let outer = rewriter.mode.path.clone();
        if node.is_loop() {
            let path = format!("__nd_path{}", node.id);
            rewriter.top += &format!("__nd_uint {path} = 0;");
            before += &format!("{path} = __nd_mix({outer}, ~{});", node.id);
            rewriter.mode.path = path.clone();
            let body = rewriter.after(&format!("{path} += 0x632be5ab;"), node.body());
            rewriter.replaced.insert(node.body().id, body);
        }
        watch_branch(rewriter, node);
        let text = rewriter.plain(node);
        rewriter.mode.path = outer;
        if before.is_empty() || node.kind == Kind::Declarations {
            before + &text
        } else {
            format!("{{ {before} {text} }}")
        }
    }

    fn expression(rewriter: &mut Rewriter<'a, Self>, node: &'a Node) -> String {
        watch_branch(rewriter, node);
        let text = rewriter.plain(node);
        match rewriter.mode.lanes(node) {
            Some(event) => format!("({event}, {text})"),
            None => text,
        }
    }

    fn watches(&self, touch: &Touch<'a>) -> bool {
        self.flow.runs(touch.node) != 0
            && self.provenance.space(touch.root, touch.space).is_some_and(Space::is_shared)
            && !touch.node.is_copy()
    }

    fn guard(rewriter: &mut Rewriter<'a, Self>, access: &Access<'a>) -> Guard {
        let (mode, touch) = (&mut rewriter.mode, access.touch.clone());
        let space = mode.provenance.space(touch.root, touch.space).unwrap_or_default();
        let (runs, address) = (
            mode.flow.runs(touch.node),
            format!("(__nd_ulong){} + {}", access.object, access.shift),
        );
        Guard {
            before: mode.event(Watched::Access(touch, space), runs, &address) + ";",
            condition: None,
        }
    }

    fn parameters(&self, function: FunctionId) -> String {
        if function == KERNEL { String::new() } else { ", __nd_uint __nd_path".into() }
    }

    fn arguments(rewriter: &mut Rewriter<'a, Self>, call: &'a Node) -> String {
        format!(", __nd_mix({}, ~{})", rewriter.mode.path, call.id)
    }
}
