//! The flags that pick some hosts or ranks of a job.

use anyhow::bail;
use ndscope_model::text::printable;
use ndscope_trace::Trace;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const MAX_HOSTS_NAMED: usize = 4;

#[derive(clap::Args)]
pub struct Picks {
    /// Only these ranks, such as 0-3,17
    #[arg(long, value_name = "N,…", value_delimiter = ',', value_parser = ranks)]
    rank: Vec<RangeInclusive<u32>>,
    /// Only the processes of this host; may be repeated
    #[arg(long, value_name = "NAME")]
    host: Vec<String>,
    /// Only those of the host that this command runs on
    #[arg(long)]
    this_host: bool,
}

pub fn ranks(text: &str) -> Result<RangeInclusive<u32>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("give a rank such as 3, or a range such as 0-7".into()),
    }
}

fn is_within(ranks: &RangeInclusive<u32>, rank: Option<u32>) -> bool {
    rank.is_some_and(|rank| ranks.contains(&rank))
}

impl Picks {
    pub fn of_ranks(ranks: &[RangeInclusive<u32>]) -> Self {
        Self { rank: ranks.to_vec(), host: Vec::new(), this_host: false }
    }

    pub fn are_given(&self) -> bool {
        !self.rank.is_empty() || self.hosts().next().is_some()
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.host
            .iter()
            .map(String::as_str)
            .chain(self.this_host.then_some(ndscope_trace::this_host()))
    }

    pub fn include(&self, host: &str, rank: Option<u32>) -> bool {
        (self.hosts().next().is_none() || self.hosts().any(|it| it == host))
            && (self.rank.is_empty() || self.rank.iter().any(|it| is_within(it, rank)))
    }

    pub fn apply(&self, trace: &mut Trace) -> anyhow::Result<()> {
        if self.are_given() {
            self.check(trace)?;
            trace.retain(|host, rank| self.include(host, rank));
        }
        Ok(())
    }

    /// Fails if a host or a range of ranks picks nothing, which is most likely a slip.
    pub fn check(&self, trace: &Trace) -> anyhow::Result<()> {
        let all = trace.places();
        let unmet_host = self.hosts().find(|&host| !all.iter().any(|it| it.0 == host));
        let unmet_ranks =
            self.rank.iter().find(|ranks| !all.iter().any(|it| is_within(ranks, it.1)));
        let lack = match (unmet_host, unmet_ranks) {
            (Some(host), _) => format!("no host named {}", printable(host)),
            (_, Some(ranks)) if ranks.start() == ranks.end() => {
                format!("no rank {}", ranks.start())
            }
            (_, Some(ranks)) => format!("no rank from {} to {}", ranks.start(), ranks.end()),
            _ if !self.are_given() || all.iter().any(|it| self.include(it.0, it.1)) => {
                return Ok(());
            }
            _ => "no such rank on such a host".into(),
        };
        bail!("the trace has {lack}\n{}", contents(&all))
    }
}

fn contents(places: &[(&str, Option<u32>)]) -> String {
    let ranks = || places.iter().filter_map(|it| it.1);
    let ranks = match ranks().min().zip(ranks().max()) {
        Some((first, last)) if first == last => format!("rank {first}"),
        Some((first, last)) => format!("ranks from {first} to {last}"),
        None => "no ranks".into(),
    };
    let hosts: BTreeSet<_> = places.iter().map(|it| it.0).filter(|it| !it.is_empty()).collect();
    let mut named: Vec<_> = hosts.iter().take(MAX_HOSTS_NAMED).map(|it| printable(it)).collect();
    named
        .extend((hosts.len() > named.len()).then(|| format!("{} more", hosts.len() - named.len())));
    let hosts = if named.is_empty() { "no named host".into() } else { named.join(", ") };
    format!("it has {ranks}, on {hosts}")
}
