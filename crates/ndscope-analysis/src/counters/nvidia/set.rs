//! The metrics that answer "what limits this kernel?". No chip has them all.

macro_rules! of_peak {
    ($name:literal) => {
        concat!($name, ".avg.pct_of_peak_sustained_elapsed")
    };
}

macro_rules! metrics {
    ($($name:ident = $metric:expr,)*) => {
        $(pub const $name: &str = $metric;)*
        const NAMED: &[&str] = &[$($name),*];
    };
}

metrics! {
    DURATION = "gpu__time_duration.sum",
    CLOCK = "sm__cycles_elapsed.avg.per_second",
    COMPUTE = of_peak!("sm__throughput"),
    MEMORY = of_peak!("gpu__compute_memory_throughput"),
    DRAM = of_peak!("gpu__dram_throughput"),
    L2 = of_peak!("lts__throughput"),
    L1 = of_peak!("l1tex__throughput"),
    LOADS_AND_STORES = of_peak!("sm__inst_executed_pipe_lsu"),
    TENSOR = of_peak!("sm__pipe_tensor_cycles_active"),
    DRAM_BYTES = "dram__bytes.sum",
    DRAM_PEAK_BYTES = "dram__bytes.sum.peak_sustained_elapsed",

    ACTIVE = of_peak!("sm__cycles_active"),
    OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active",
    THEORETICAL_OCCUPANCY = "sm__maximum_warps_per_active_cycle_pct",
    WAVES = "launch__waves_per_multiprocessor",
    MULTIPROCESSORS = "launch__sm_count",
    REGISTERS = "launch__registers_per_thread",
    STATIC_SHARED = "launch__shared_mem_per_block_static",
    DYNAMIC_SHARED = "launch__shared_mem_per_block_dynamic",

    L1_HITS = "l1tex__t_sector_hit_rate.pct",
    L2_HITS = "lts__t_sector_hit_rate.pct",
    LOAD_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    LOAD_REQUESTS = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    LOADED_USE = "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct",
    STORE_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    STORE_REQUESTS = "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    STORED_USE = "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct",
    PRIVATE_LOAD_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
    PRIVATE_STORE_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum",
    CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    BANK_PASSES = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    BANKS = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.pct_of_peak_sustained_elapsed",

    INSTRUCTIONS = "smsp__inst_executed.sum",
    LANE_INSTRUCTIONS = "smsp__thread_inst_executed_pred_on.sum",
}

/// The parts of a multiprocessor that compute, by what they are called in a sentence.
pub const UNITS: [(&str, &str); 6] = [
    ("the tensor cores", TENSOR),
    ("the FP32 units", of_peak!("sm__pipe_fma_cycles_active")),
    ("the FP64 units", of_peak!("sm__pipe_fp64_cycles_active")),
    ("the integer units", of_peak!("sm__pipe_alu_cycles_active")),
    ("the units for special functions and conversions", of_peak!("sm__inst_executed_pipe_xu")),
    ("the instruction schedulers", of_peak!("smsp__issue_active")),
];

pub const STALLS: [&str; 19] = [
    "barrier",
    "branch_resolving",
    "dispatch_stall",
    "drain",
    "gmma",
    "imc_miss",
    "lg_throttle",
    "long_scoreboard",
    "math_pipe_throttle",
    "membar",
    "mio_throttle",
    "misc",
    "no_instruction",
    "not_selected",
    "selected",
    "short_scoreboard",
    "sleeping",
    "tex_throttle",
    "wait",
];

/// The warps that wait for this reason, on average.
pub fn stalled(reason: &str) -> String {
    format!("smsp__average_warps_issue_stalled_{reason}_per_issue_active.ratio")
}

/// Each kind of arithmetic, with the letter of its instructions and the lanes of one.
pub const ARITHMETIC: [(&str, char, f64); 3] =
    [("float", 'f', 1.0), ("double", 'd', 1.0), ("half", 'h', 2.0)];

/// The additions, the multiplications, the fused ones, and the most of those that there could be.
pub fn arithmetic(letter: char) -> [String; 4] {
    [("add", ""), ("mul", ""), ("fma", ""), ("fma", ".peak_sustained_elapsed")].map(
        |(kind, suffix)| {
            format!("sm__sass_thread_inst_executed_op_{letter}{kind}_pred_on.sum{suffix}")
        },
    )
}

/// By their inputs. Those that one chip has do not overlap.
pub fn tensor_operations() -> impl Iterator<Item = String> {
    let kinds = [
        "bf16_dst_fp32",
        "fp16",
        "fp16_dst_fp16",
        "fp16_dst_fp32",
        "fp16_bf16_tf32_dst_fp32",
        "tf32_dst_fp32",
        "fp64",
        "fp8",
        "fp4_dst_fp32",
        "fp4_fp6_fp8_dst_fp16",
        "fp4_fp6_fp8_dst_fp32",
        "fp4_fp6_dst_fp16",
        "fp4_fp6_dst_fp32",
        "fp8_dst_fp16",
        "fp8_dst_fp32",
        "int8",
    ];
    kinds.into_iter().map(|kind| format!("sm__ops_path_tensor_src_{kind}.sum"))
}

pub fn usual() -> Vec<String> {
    let units = UNITS.iter().map(|it| &it.1).filter(|it| !NAMED.contains(it));
    (NAMED.iter().chain(units).map(|&it| it.to_owned()))
        .chain(STALLS.map(stalled))
        .chain(ARITHMETIC.into_iter().flat_map(|it| arithmetic(it.1)))
        .chain(tensor_operations())
        .collect()
}
