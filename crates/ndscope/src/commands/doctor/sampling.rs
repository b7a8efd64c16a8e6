//! Starts the sources of `run --counters`, and says which of them work.

use super::{Check, limited, works};
use crate::commands::sampler;
use ndscope_model::sampling::{Report, Unsampled};

const FEATURE: &str = "run --counters";
const NO_REMEDY: &str = "nothing; the other figures are sampled";

pub fn checks() -> Vec<Check> {
    let mut sampler = match sampler::start(sampler::DEFAULT_INTERVAL_NS) {
        Ok(sampler) => sampler,
        Err(error) => return vec![limited(FEATURE, error.to_string(), "try again")],
    };
    let reports = sampler.await_sources();
    let mut checks: Vec<_> = gaps(reports, None).collect();
    for report in reports {
        let Report::Gpu(number, gpu) = report else { continue };
        let sources = reports.iter().filter_map(|report| match report {
            Report::Series(owner, series) if owner == number => Some(series.source.as_str()),
            _ => None,
        });
        let mut sources: Vec<_> = sources.collect();
        sources.sort_unstable();
        let own = (!sources.is_empty()).then(|| works(FEATURE, sources.join(", ")));
        let device = Some(format!("samples of GPU {number}: {}", gpu.name));
        let own = own.into_iter().chain(gaps(reports, Some(*number)));
        checks.extend(own.map(|check| Check { device: device.clone(), ..check }));
    }
    if reports.last() != Some(&Report::Started) {
        let detail = "a driver crashed or hung while its GPU's sampling was started";
        checks.insert(0, limited(FEATURE, detail, "check the driver, as with `nvidia-smi`"));
    } else if checks.is_empty() {
        checks.push(works(FEATURE, "the program's memory and page faults; there is no GPU"));
    }
    checks
}

fn gaps(reports: &[Report], gpu: Option<u32>) -> impl Iterator<Item = Check> {
    reports.iter().filter_map(move |report| match report {
        Report::Unsampled(owner, Unsampled { source, why }) if *owner == gpu => {
            let (cause, remedy) = why.split_once('\n').unwrap_or((why, NO_REMEDY));
            Some(limited(FEATURE, format!("{source}: {cause}"), &remedy.replace('\n', "; ")))
        }
        _ => None,
    })
}
