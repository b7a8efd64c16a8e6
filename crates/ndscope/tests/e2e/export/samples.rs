//! A GPU's samples in the tables and in both timelines.

use serde_json::json;

use super::{export, readers};
use crate::fixtures::FIXTURES;
use crate::query::rows;
use crate::support::Sandbox;

#[test]
fn a_gpus_counters_are_device_wide_and_never_a_made_up_zero() {
    let (sandbox, trace) = (Sandbox::without_drivers(), format!("{FIXTURES}/format-1.4"));
    let of_used = "from counters c join gpus g using (gpu) \
        where gpu = (select gpu from devices) and c.name in ('gpu_power', 'gpu_tensor') group by c.name";
    let found = rows(&sandbox, &trace, "c.name, min(value), max(process), source, pci", of_used);
    assert_eq!(found, json!([["gpu_power", 300.0, null, "NVML's instant power", "0000:11:00"]]));
    if !readers::are_installed() {
        return;
    }
    let sampled = "from counters where gpu = 1 and name = 'gpu_power'";
    let sampled = rows(&sandbox, &trace, "min(start_ns), max(end_ns)", sampled);
    let of_gpu =
        "join process using (upid) where process.name = 'GPU 1 (Mock device), device-wide'";
    let values = format!(
        "select cast(min(value) as int), cast(max(value) as int) from counter \
         join process_counter_track t on t.id = track_id {of_gpu} \
         and (t.name like 'gpu_power%' or t.name like 'gpu_active%' or t.name like 'gpu_tensor%')"
    );
    let coverage = "select ts, ts + dur from slice where name = 'NVML''s instant power'";
    let resident = "select min(value) > 0 from counter join track on track.id = track_id \
        where name like 'resident_memory%'";
    for format in ["perfetto", "chrome"] {
        export(&sandbox, &trace, format, format).expect_success();
        let found = readers::perfetto(&sandbox, format, &[&values, coverage, resident]);
        assert_eq!(found[0], json!([[90, 300]]), "{format}");
        assert_eq!(found[2], json!([[1]]), "{format}");
        assert!(found[1].as_array().unwrap().contains(&sampled[0]), "{format}: {}", found[1]);
    }
}
