//! The result as scripts read it.

use super::values::whole;
use ndscope_analysis::counters::Counters;
use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
struct Row<'a> {
    kernel: &'a str,
    launch: u64,
    pid: Option<u32>,
    name: &'a str,
    value: Value,
    unit: &'a str,
    missing: Option<&'a str>,
    asked_as: Option<&'a str>,
}

#[derive(Serialize)]
struct Json<'a> {
    counters: Vec<Row<'a>>,
    #[serde(flatten)]
    rest: &'a Counters,
}

/// It can be read back as [`Counters`], and also has all the launches' counters in one flat list.
pub fn json(result: &Counters) -> impl Serialize {
    let rows = result.launches.iter().map(|it| &it.counted).flat_map(|launch| {
        launch.counters.iter().map(|it| Row {
            kernel: &launch.kernel,
            launch: launch.launch,
            pid: launch.pid,
            name: &it.name,
            value: it.value.and_then(whole).map_or(it.value.into(), Value::from),
            unit: &it.unit,
            missing: it.missing.as_deref(),
            asked_as: it.asked_as.as_deref(),
        })
    });
    Json { counters: rows.collect(), rest: result }
}
