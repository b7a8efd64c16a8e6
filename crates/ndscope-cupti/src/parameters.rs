//! The structures that CUPTI's profiling functions take, one for each function. Pointers are
//! `usize`. CUPTI reads no further than the size that it is given, so later releases take these
//! too. A test checks each against the headers.

use ndscope_format::cuda::cupti::Member;
use std::ffi::CStr;

pub trait Parameters: Default {
    const FUNCTION: &'static CStr;

    /// With its size filled in.
    fn sized(self) -> Self;
}

macro_rules! structures {
    ($all:ident: $($name:ident $c_name:literal { $($field:ident: $type:ty = $c_field:literal),* })*) => {
        $(
            #[derive(Clone, Copy, Default)]
            #[repr(C)]
            pub struct $name {
                $(pub $field: $type,)*
            }

            impl $name {
                const MEMBERS: &[Member] =
                    &[$(($c_field, std::mem::offset_of!(Self, $field), size_of::<$type>())),*];
            }
        )*
        /// Each structure's name in the headers, its size and its members.
        pub const $all: &[(&str, usize, &[Member])] =
            &[$(($c_name, size_of::<$name>(), $name::MEMBERS)),*];
    };
}

/// `$size` is what the headers call the size, which comes first.
macro_rules! functions {
    ($all:ident, $size:literal: $($name:ident = $function:literal $c_name:literal { $($fields:tt)* })*) => {
        structures! { $all: $($name $c_name { size: usize = $size, $($fields)* })* }
        $(impl Parameters for $name {
            const FUNCTION: &'static CStr = $function;

            fn sized(mut self) -> Self {
                self.size = Self::MEMBERS.last().map_or(0, |(_, offset, size)| offset + size);
                self
            }
        })*
    };
}

/// Most have a private pointer after their size.
macro_rules! usual_functions {
    ($all:ident, $size:literal: $($name:ident = $function:literal $c_name:literal { $($field:ident: $type:ty = $c_field:literal),* })*) => {
        functions! { $all, $size:
            $($name = $function $c_name { private: usize = "pPriv" $(, $field: $type = $c_field)* })*
        }
    };
}

usual_functions! { OF_COUNTERS, "structSize":
    Initialize = c"cuptiProfilerInitialize" "CUpti_Profiler_Initialize_Params" {}
    ChipName = c"cuptiDeviceGetChipName" "CUpti_Device_GetChipName_Params" {
        device: usize = "deviceIndex", name: usize = "pChipName"
    }
    Supported = c"cuptiProfilerDeviceSupported" "CUpti_Profiler_DeviceSupported_Params" {
        device: i32 = "cuDevice", overall: u32 = "isSupported", architecture: u32 = "architecture",
        sli: u32 = "sli", virtual_gpu: u32 = "vGpu", confidential: u32 = "confidentialCompute",
        mining: u32 = "cmp", wsl: u32 = "wsl", api: u32 = "api"
    }
    Availability = c"cuptiProfilerGetCounterAvailability" "CUpti_Profiler_GetCounterAvailability_Params" {
        context: usize = "ctx", bytes: usize = "counterAvailabilityImageSize",
        image: usize = "pCounterAvailabilityImage"
    }

    OpenHost = c"cuptiProfilerHostInitialize" "CUpti_Profiler_Host_Initialize_Params" {
        purpose: u32 = "profilerType", chip: usize = "pChipName",
        availability: usize = "pCounterAvailabilityImage", host: usize = "pHostObject"
    }
    CloseHost = c"cuptiProfilerHostDeinitialize" "CUpti_Profiler_Host_Deinitialize_Params" {
        host: usize = "pHostObject"
    }
    BaseMetrics = c"cuptiProfilerHostGetBaseMetrics" "CUpti_Profiler_Host_GetBaseMetrics_Params" {
        host: usize = "pHostObject", kind: u32 = "metricType", names: usize = "ppMetricNames",
        count: usize = "numMetrics"
    }
    Properties = c"cuptiProfilerHostGetMetricProperties" "CUpti_Profiler_Host_GetMetricProperties_Params" {
        host: usize = "pHostObject", name: usize = "pMetricName", description: usize = "pDescription",
        hardware: usize = "pHwUnit", unit: usize = "pDimUnit", kind: u32 = "metricType"
    }
    AddMetrics = c"cuptiProfilerHostConfigAddMetrics" "CUpti_Profiler_Host_ConfigAddMetrics_Params" {
        host: usize = "pHostObject", names: usize = "ppMetricNames", count: usize = "numMetrics"
    }
    ScheduleSize = c"cuptiProfilerHostGetConfigImageSize" "CUpti_Profiler_Host_GetConfigImageSize_Params" {
        host: usize = "pHostObject", bytes: usize = "configImageSize"
    }
    ScheduleImage = c"cuptiProfilerHostGetConfigImage" "CUpti_Profiler_Host_GetConfigImage_Params" {
        host: usize = "pHostObject", bytes: usize = "configImageSize", image: usize = "pConfigImage"
    }
    Passes = c"cuptiProfilerHostGetNumOfPasses" "CUpti_Profiler_Host_GetNumOfPasses_Params" {
        bytes: usize = "configImageSize", image: usize = "pConfigImage", passes: usize = "numOfPasses"
    }
    Evaluate = c"cuptiProfilerHostEvaluateToGpuValues" "CUpti_Profiler_Host_EvaluateToGpuValues_Params" {
        host: usize = "pHostObject", data: usize = "pCounterDataImage",
        bytes: usize = "counterDataImageSize", index: usize = "rangeIndex",
        names: usize = "ppMetricNames", count: usize = "numMetrics", values: usize = "pMetricValues"
    }

    EnableRanges = c"cuptiRangeProfilerEnable" "CUpti_RangeProfiler_Enable_Params" {
        context: usize = "ctx", object: usize = "pRangeProfilerObject"
    }
    DisableRanges = c"cuptiRangeProfilerDisable" "CUpti_RangeProfiler_Disable_Params" {
        object: usize = "pRangeProfilerObject"
    }
    RangeDataSize = c"cuptiRangeProfilerGetCounterDataSize" "CUpti_RangeProfiler_GetCounterDataSize_Params" {
        object: usize = "pRangeProfilerObject", names: usize = "pMetricNames",
        count: usize = "numMetrics", ranges: usize = "maxNumOfRanges",
        nodes: u32 = "maxNumRangeTreeNodes", bytes: usize = "counterDataSize"
    }
    ClearRangeData = c"cuptiRangeProfilerCounterDataImageInitialize" "CUpti_RangeProfiler_CounterDataImage_Initialize_Params" {
        object: usize = "pRangeProfilerObject", bytes: usize = "counterDataSize",
        data: usize = "pCounterData"
    }
    ConfigureRanges = c"cuptiRangeProfilerSetConfig" "CUpti_RangeProfiler_SetConfig_Params" {
        object: usize = "pRangeProfilerObject", schedule_bytes: usize = "configSize",
        schedule: usize = "pConfig", bytes: usize = "counterDataImageSize",
        data: usize = "pCounterDataImage", range: u32 = "range", replay: u32 = "replayMode",
        ranges: usize = "maxRangesPerPass", levels: u16 = "numNestingLevels",
        first_level: u16 = "minNestingLevel", pass: usize = "passIndex",
        level: u16 = "targetNestingLevel"
    }
    StartPass = c"cuptiRangeProfilerStart" "CUpti_RangeProfiler_Start_Params" {
        object: usize = "pRangeProfilerObject"
    }
    StopPass = c"cuptiRangeProfilerStop" "CUpti_RangeProfiler_Stop_Params" {
        object: usize = "pRangeProfilerObject", pass: usize = "passIndex",
        level: usize = "targetNestingLevel", is_last: u8 = "isAllPassSubmitted"
    }
    PushRange = c"cuptiRangeProfilerPushRange" "CUpti_RangeProfiler_PushRange_Params" {
        object: usize = "pRangeProfilerObject", name: usize = "pRangeName"
    }
    PopRange = c"cuptiRangeProfilerPopRange" "CUpti_RangeProfiler_PopRange_Params" {
        object: usize = "pRangeProfilerObject"
    }
    DecodeRanges = c"cuptiRangeProfilerDecodeData" "CUpti_RangeProfiler_DecodeData_Params" {
        object: usize = "pRangeProfilerObject", dropped: usize = "numOfRangeDropped"
    }
    RangeCount = c"cuptiRangeProfilerGetCounterDataInfo" "CUpti_RangeProfiler_GetCounterDataInfo_Params" {
        data: usize = "pCounterDataImage", bytes: usize = "counterDataImageSize",
        ranges: usize = "numTotalRanges"
    }

    EnableSampler = c"cuptiPmSamplingEnable" "CUpti_PmSampling_Enable_Params" {
        device: usize = "deviceIndex", object: usize = "pPmSamplingObject"
    }
    DisableSampler = c"cuptiPmSamplingDisable" "CUpti_PmSampling_Disable_Params" {
        object: usize = "pPmSamplingObject"
    }
    ConfigureSampler = c"cuptiPmSamplingSetConfig" "CUpti_PmSampling_SetConfig_Params" {
        object: usize = "pPmSamplingObject", schedule_bytes: usize = "configSize",
        schedule: usize = "pConfig", buffer_bytes: usize = "hardwareBufferSize",
        interval: u64 = "samplingInterval", trigger: u32 = "triggerMode",
        append: u32 = "hwBufferAppendMode"
    }
    SampleDataSize = c"cuptiPmSamplingGetCounterDataSize" "CUpti_PmSampling_GetCounterDataSize_Params" {
        object: usize = "pPmSamplingObject", names: usize = "pMetricNames",
        count: usize = "numMetrics", samples: u32 = "maxSamples", bytes: usize = "counterDataSize"
    }
    ClearSampleData = c"cuptiPmSamplingCounterDataImageInitialize" "CUpti_PmSampling_CounterDataImage_Initialize_Params" {
        object: usize = "pPmSamplingObject", bytes: usize = "counterDataSize",
        data: usize = "pCounterData"
    }
    StartSampler = c"cuptiPmSamplingStart" "CUpti_PmSampling_Start_Params" {
        object: usize = "pPmSamplingObject"
    }
    StopSampler = c"cuptiPmSamplingStop" "CUpti_PmSampling_Stop_Params" {
        object: usize = "pPmSamplingObject"
    }
    DecodeSamples = c"cuptiPmSamplingDecodeData" "CUpti_PmSampling_DecodeData_Params" {
        object: usize = "pPmSamplingObject", data: usize = "pCounterDataImage",
        bytes: usize = "counterDataImageSize", stop: u32 = "decodeStopReason",
        overflow: u8 = "overflow"
    }
    SampleCount = c"cuptiPmSamplingGetCounterDataInfo" "CUpti_PmSampling_GetCounterDataInfo_Params" {
        data: usize = "pCounterDataImage", bytes: usize = "counterDataImageSize",
        total: usize = "numTotalSamples", populated: usize = "numPopulatedSamples",
        completed: usize = "numCompletedSamples"
    }
    SampleTimes = c"cuptiPmSamplingCounterDataGetSampleInfo" "CUpti_PmSampling_CounterData_GetSampleInfo_Params" {
        object: usize = "pPmSamplingObject", data: usize = "pCounterDataImage",
        bytes: usize = "counterDataImageSize", index: usize = "sampleIndex",
        start: u64 = "startTimestamp", end: u64 = "endTimestamp"
    }
}

usual_functions! { OF_PC_SAMPLING, "size":
    EnablePcs = c"cuptiPCSamplingEnable" "CUpti_PCSamplingEnableParams" { context: usize = "ctx" }
    DisablePcs = c"cuptiPCSamplingDisable" "CUpti_PCSamplingDisableParams" { context: usize = "ctx" }
    StartPcs = c"cuptiPCSamplingStart" "CUpti_PCSamplingStartParams" { context: usize = "ctx" }
    StopPcs = c"cuptiPCSamplingStop" "CUpti_PCSamplingStopParams" { context: usize = "ctx" }
    ReasonCount = c"cuptiPCSamplingGetNumStallReasons" "CUpti_PCSamplingGetNumStallReasonsParams" {
        context: usize = "ctx", count: usize = "numStallReasons"
    }
    Reasons = c"cuptiPCSamplingGetStallReasons" "CUpti_PCSamplingGetStallReasonsParams" {
        context: usize = "ctx", count: usize = "numStallReasons", indexes: usize = "stallReasonIndex",
        names: usize = "stallReasons"
    }
    ConfigurePcs = c"cuptiPCSamplingSetConfigurationAttribute" "CUpti_PCSamplingConfigurationInfoParams" {
        context: usize = "ctx", count: usize = "numAttributes",
        attributes: usize = "pPCSamplingConfigurationInfo"
    }
    TakePcs = c"cuptiPCSamplingGetData" "CUpti_PCSamplingGetDataParams" {
        context: usize = "ctx", data: usize = "pcSamplingData"
    }
}

functions! { OF_CODE, "size":
    Checksum = c"cuptiGetCubinCrc" "CUpti_GetCubinCrcParams" {
        bytes: usize = "cubinSize", cubin: usize = "cubin", checksum: u64 = "cubinCrc"
    }
    Locate = c"cuptiGetSassToSourceCorrelation" "CUpti_GetSassToSourceCorrelationParams" {
        cubin: usize = "cubin", function: usize = "functionName", bytes: usize = "cubinSize",
        line: u32 = "lineNumber", offset: u64 = "pcOffset", file: usize = "fileName",
        folder: usize = "dirName"
    }
}

structures! { WHOLE:
    PcAttribute "CUpti_PCSamplingConfigurationInfo" {
        kind: u32 = "attributeType", status: u32 = "attributeStatus", value: [u64; 3] = "attributeData"
    }
    PcBatch "CUpti_PCSamplingData" {
        size: usize = "size", room: usize = "collectNumPcs", samples: u64 = "totalSamples",
        dropped: u64 = "droppedSamples", count: usize = "totalNumPcs",
        remaining: usize = "remainingNumPcs", range: u64 = "rangeId", pcs: usize = "pPcData",
        foreign: u64 = "nonUsrKernelsTotalSamples", is_full: u8 = "hardwareBufferFull"
    }
    Pc "CUpti_PCSamplingPCData" {
        size: usize = "size", checksum: u64 = "cubinCrc", offset: u64 = "pcOffset",
        index: u32 = "functionIndex", padding: u32 = "pad", function: usize = "functionName",
        count: usize = "stallReasonCount", reasons: usize = "stallReason",
        correlation: u32 = "correlationId"
    }
    PcReason "CUpti_PCSamplingStallReason" {
        index: u32 = "pcSamplingStallReasonIndex", samples: u32 = "samples"
    }
    Saved "NV::Cupti::Checkpoint::CUpti_Checkpoint" {
        size: usize = "structSize", context: usize = "ctx", spare_device_mb: usize = "reserveDeviceMB",
        spare_host_mb: usize = "reserveHostMB", overwrites: u8 = "allowOverwrite",
        optimizations: u8 = "optimizations", private: usize = "pPriv"
    }
}

pub mod constants {
    #![allow(non_upper_case_globals)]

    ndscope_format::constants! { "CUPTI_":
        ERROR_OUT_OF_MEMORY = 8,
        ERROR_HARDWARE_BUSY = 26,
        ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED = 33,
        ERROR_INSUFFICIENT_PRIVILEGES = 35,
        ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES = 40,
        ERROR_MIG_DEVICE_NOT_SUPPORTED = 43,
        PROFILER_CONFIGURATION_UNSUPPORTED = 1,
        PROFILER_CONFIGURATION_DISABLED = 2,

        PROFILER_TYPE_RANGE_PROFILER = 0,
        PROFILER_TYPE_PM_SAMPLING = 1,
        METRIC_TYPE_COUNTER = 0,
        METRIC_TYPE_RATIO = 1,
        METRIC_TYPE_THROUGHPUT = 2,

        AutoRange = 1,
        UserRange = 2,
        KernelReplay = 2,
        UserReplay = 3,

        PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL = 0,
        PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL = 1,
        PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL = 1,

        PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD = 1,
        PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE = 4,
        PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL = 6,
        PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER = 8,
        PC_SAMPLING_CONFIGURATION_ATTR_TYPE_WORKER_THREAD_PERIODIC_SLEEP_SPAN = 9,
        STALL_REASON_STRING_SIZE = 128,
    }
}
