//! Works out which argument made a call fail. It answers only where the trace shows the fault.

use super::calls::Decoded;
use super::display;
use super::objects::Kernel;
use ndscope_format::opencl::arguments::{Handle, Value};
use ndscope_format::opencl::{Kind, constants as cl};
use ndscope_format::records::ObjectKind;
use ndscope_model::Device;
use ndscope_model::text::{bytes, counted, printable};

/// The parameter's name, and what is wrong with it.
type Blame = Option<(&'static str, String)>;

pub fn blame(call: &Decoded<'_>, status: i32) -> Blame {
    // The first of these parameters that the function has.
    let plain = |names: &[&str], problem: &str| {
        let (name, kind, value) =
            call.parameters().find(|parameter| names.contains(&parameter.0))?;
        Some((name, format!("{} {problem}", display::value(call, kind, value))))
    };
    match status {
        cl::CL_INVALID_PLATFORM => bad_object(call, ObjectKind::Platform),
        cl::CL_INVALID_DEVICE => bad_object(call, ObjectKind::Device),
        cl::CL_INVALID_CONTEXT => bad_object(call, ObjectKind::Context),
        cl::CL_INVALID_COMMAND_QUEUE => bad_object(call, ObjectKind::Queue),
        cl::CL_INVALID_PROGRAM => bad_object(call, ObjectKind::Program),
        cl::CL_INVALID_KERNEL => bad_object(call, ObjectKind::Kernel),
        cl::CL_INVALID_SAMPLER => bad_object(call, ObjectKind::Sampler)
            .or_else(|| plain(&["arg_value"], "is not a sampler")),
        cl::CL_INVALID_MEM_OBJECT => bad_object(call, ObjectKind::Mem)
            .or_else(|| plain(&["arg_value"], "is not a memory object")),
        cl::CL_INVALID_EVENT | cl::CL_INVALID_EVENT_WAIT_LIST => {
            bad_list(call).or_else(|| bad_object(call, ObjectKind::Event))
        }
        cl::CL_INVALID_WORK_GROUP_SIZE | cl::CL_INVALID_WORK_ITEM_SIZE => group_size(call),
        cl::CL_INVALID_WORK_DIMENSION => plain(&["work_dim"], "is not 1, 2 or 3"),
        cl::CL_INVALID_GLOBAL_WORK_SIZE => {
            plain(&["global_work_size"], "is missing, zero or too large")
        }
        cl::CL_INVALID_GLOBAL_OFFSET => {
            plain(&["global_work_offset"], "is not allowed on this device")
        }
        cl::CL_INVALID_KERNEL_ARGS => unset_arguments(call),
        cl::CL_INVALID_ARG_INDEX => argument_index(call),
        cl::CL_INVALID_ARG_SIZE => {
            argument(call).and_then(|it| plain(&["arg_size"], &format!("is not the size of {it}")))
        }
        cl::CL_INVALID_ARG_VALUE => {
            argument(call).and_then(|it| plain(&["arg_value"], &format!("does not suit {it}")))
        }
        cl::CL_INVALID_KERNEL_NAME => plain(&["kernel_name"], "is not a kernel of the program"),
        cl::CL_INVALID_PROGRAM_EXECUTABLE => unbuilt_program(call),
        cl::CL_INVALID_BUILD_OPTIONS
        | cl::CL_INVALID_COMPILER_OPTIONS
        | cl::CL_INVALID_LINKER_OPTIONS => plain(&["options"], "is not accepted by the compiler"),
        cl::CL_INVALID_BINARY => {
            Some(("binaries", "not a program for this device and driver".into()))
        }
        cl::CL_INVALID_BUFFER_SIZE => buffer_size(call),
        cl::CL_INVALID_HOST_PTR => host_pointer(call),
        cl::CL_MISALIGNED_SUB_BUFFER_OFFSET => {
            plain(&["buffer_create_info"], "starts at an offset that the device cannot align")
        }
        cl::CL_INVALID_IMAGE_FORMAT_DESCRIPTOR | cl::CL_IMAGE_FORMAT_NOT_SUPPORTED => {
            plain(&["image_format"], "is not a supported format")
        }
        cl::CL_INVALID_IMAGE_DESCRIPTOR | cl::CL_INVALID_IMAGE_SIZE => {
            plain(&["image_desc"], "is not a supported shape")
        }
        cl::CL_INVALID_QUEUE_PROPERTIES | cl::CL_INVALID_PROPERTY => {
            plain(&["properties"], "is not supported")
        }
        cl::CL_INVALID_DEVICE_TYPE => plain(&["device_type"], "is not a type of device"),
        cl::CL_DEVICE_NOT_FOUND => plain(&["device_type"], "matches no device of the platform"),
        cl::CL_PROFILING_INFO_NOT_AVAILABLE => plain(
            &["event"],
            "has no times: they need CL_QUEUE_PROFILING_ENABLE and a finished command",
        ),
        cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
            plain(&["event_wait_list", "event_list"], "holds an event that failed")
        }
        cl::CL_MEM_COPY_OVERLAP => {
            plain(&["dst_offset", "dst_origin", "dst_ptr"], "makes source and destination overlap")
        }
        cl::CL_INVALID_VALUE => {
            out_of_bounds(call).or_else(|| bad_list(call)).or_else(|| bad_value(call))
        }
        _ => None,
    }
}

fn bad_object(call: &Decoded<'_>, wanted: ObjectKind) -> Blame {
    let problem = |code: u64| {
        let shown = display::object(call, wanted, code);
        let wanted_name = display::kind_name(wanted);
        match Handle::from_code(code) {
            Handle::Null => Some("it is NULL".into()),
            Handle::Unknown(_) => Some(format!("no call returned {shown} as a {wanted_name}")),
            Handle::Id(_) if matches!(wanted, ObjectKind::Platform | ObjectKind::Device) => None,
            Handle::Id(id) => match call.objects.kind_of(id) {
                None if call.released != Some(id) => Some(format!("{shown} was released earlier")),
                Some(kind) if kind != wanted => Some(format!("{shown} is not a {wanted_name}")),
                _ => None,
            },
        }
    };
    call.parameters().find_map(|(name, kind, value)| {
        let reason = match (kind, value) {
            (Kind::Object(kind), Value::Number(code)) if kind == wanted => problem(code),
            (Kind::Value, Value::Object(id)) if wanted == ObjectKind::Mem => {
                problem(Handle::Id(id).code())
            }
            (Kind::Objects(kind), Value::List(mut list)) if kind == wanted => {
                list.find_map(problem)
            }
            (Kind::WaitList, Value::List(mut list)) if wanted == ObjectKind::Event => {
                list.find_map(problem)
            }
            _ => None,
        };
        Some((name, reason?))
    })
}

/// A list that does not agree with the count before it.
fn bad_list(call: &Decoded<'_>) -> Blame {
    let pairs = call.parameters().zip(call.parameters().skip(1));
    { pairs }.find_map(|((count_name, count_kind, count), (name, kind, list))| {
        let is_list =
            count_kind == Kind::Count && matches!(kind, Kind::WaitList | Kind::Objects(_));
        match (count, list) {
            (Value::Number(count @ 1..), Value::Null) if is_list => {
                Some((name, format!("it is NULL, but {count_name} is {count}")))
            }
            (Value::Number(0), Value::List(_) | Value::NotKept) if is_list => {
                Some((name, format!("it is not NULL, but {count_name} is 0")))
            }
            _ => None,
        }
    })
}

fn kernel<'a>(call: &Decoded<'a>) -> Option<&'a Kernel> {
    call.objects.kernels.get(&call.id("kernel")?)
}

fn device<'a>(call: &Decoded<'a>) -> Option<&'a Device> {
    call.objects.device_of_queue(call.id("command_queue")?)
}

fn group_size(call: &Decoded<'_>) -> Blame {
    let (kernel, device) = (kernel(call), device(call));
    let resources = kernel
        .and_then(|kernel| kernel.function.resources_on(device.map_or(0, |device| device.id)));
    let local: Option<Vec<u64>> = call.list("local_work_size").map(Iterator::collect);
    let required = resources.and_then(|resources| resources.required_group);
    let differs = |required: &[u64; 3]| {
        local.as_ref().is_none_or(|local| !local.iter().chain(&[1, 1]).take(3).eq(required))
    };
    if let Some([x, y, z]) = required.filter(differs) {
        return Some((
            "local_work_size",
            format!("the kernel has reqd_work_group_size({x}, {y}, {z})"),
        ));
    }
    let local = local?;
    let items = local.iter().copied().fold(1, u64::saturating_mul);
    let limit = resources
        .and_then(|resources| resources.max_group_size)
        .or(device.map(|device| device.max_group_size));
    let too_many = limit.filter(|&limit| items > limit).map(|limit| {
        format!("a group of {items} work-items is more than the {limit} that this kernel allows on this device")
    });
    let too_wide = || {
        let mut axes = local.iter().zip(&device?.max_group_sizes).enumerate();
        let (axis, (size, limit)) = axes.find(|(_, (size, limit))| size > limit)?;
        Some(format!("{size} in dimension {axis} is more than the device's {limit}"))
    };
    let uneven = || {
        let mut axes = local.iter().zip(call.list("global_work_size")?).enumerate();
        let (axis, (size, global)) =
            axes.find(|&(_, (&size, global))| size == 0 || global % size != 0)?;
        Some(format!("{size} does not divide the global size {global} in dimension {axis}"))
    };
    Some(("local_work_size", too_many.or_else(too_wide).or_else(uneven)?))
}

fn argument_name(kernel: &Kernel, index: usize) -> String {
    match kernel.function.argument_names.get(index) {
        Some(name) => format!("{index} (`{}`)", printable(name)),
        None => index.to_string(),
    }
}

fn argument(call: &Decoded<'_>) -> Option<String> {
    let (kernel, index) = (kernel(call)?, call.number("arg_index")? as usize);
    Some(format!(
        "argument {} of {}",
        argument_name(kernel, index),
        printable(&kernel.function.name)
    ))
}

fn argument_index(call: &Decoded<'_>) -> Blame {
    let name = ["arg_index", "arg_indx"].into_iter().find(|name| call.value(name).is_some())?;
    let function = &kernel(call)?.function;
    let count = counted(function.argument_count.into(), "argument");
    Some((
        name,
        format!(
            "{} is past the end: {} has {count}",
            call.number(name)?,
            printable(&function.name)
        ),
    ))
}

fn unset_arguments(call: &Decoded<'_>) -> Blame {
    const MAX_LISTED: usize = 8;
    let kernel = kernel(call)?;
    let is_unset = |index: &usize| kernel.arguments.get(*index).is_none_or(Option::is_none);
    let unset = (0..kernel.function.argument_count as usize).filter(is_unset).take(MAX_LISTED);
    let names: Vec<_> = unset.map(|index| argument_name(kernel, index)).collect();
    let function = printable(&kernel.function.name);
    match &names[..] {
        [] => None,
        [one] => Some(("kernel", format!("argument {one} of {function} was not set"))),
        many => {
            Some(("kernel", format!("arguments {} of {function} were not set", many.join(", "))))
        }
    }
}

fn unbuilt_program(call: &Decoded<'_>) -> Blame {
    let reason = match call.objects.programs.get(&call.id("program")?) {
        None => "it was never built",
        Some(false) => "its build failed",
        Some(true) => return None,
    };
    Some(("program", reason.into()))
}

fn buffer_size(call: &Decoded<'_>) -> Blame {
    let limit = call.objects.devices.values().map(|device| device.max_allocation_bytes).max()?;
    match call.number("size")? {
        0 => Some(("size", "it is 0".into())),
        size if size > limit => Some((
            "size",
            format!("{} is more than the largest allocation, {}", bytes(size), bytes(limit)),
        )),
        _ => None,
    }
}

fn host_pointer(call: &Decoded<'_>) -> Blame {
    let is_needed =
        call.number("flags")? & (cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR) != 0;
    let reason = match (call.number("host_ptr")?, is_needed) {
        (0, true) => "it is NULL, but the flags say to use or copy it",
        (1.., false) => {
            "it is given, but the flags have neither CL_MEM_USE_HOST_PTR nor CL_MEM_COPY_HOST_PTR"
        }
        _ => return None,
    };
    Some(("host_ptr", reason.into()))
}

fn out_of_bounds(call: &Decoded<'_>) -> Blame {
    let region = call
        .list("buffer_create_info")
        .and_then(|mut region| Some((region.next()?, region.next()?)));
    [("buffer", "offset"), ("src_buffer", "src_offset"), ("dst_buffer", "dst_offset")].into_iter().find_map(|(buffer, offset_name)| {
        let (offset, size) = region.or_else(|| Some((call.number(offset_name)?, call.number("size")?)))?;
        let capacity = call.objects.memory.get(&call.id(buffer)?)?.bytes;
        let name = match region {
            Some(_) => "buffer_create_info",
            None if offset >= capacity => offset_name,
            None => "size",
        };
        let reason = format!("offset {offset} plus size {size} is past the end of {buffer}, which has {capacity} bytes");
        (offset.saturating_add(size) > capacity).then_some((name, reason))
    })
}

fn bad_value(call: &Decoded<'_>) -> Blame {
    const ACCESS: u64 = cl::CL_MEM_READ_WRITE | cl::CL_MEM_WRITE_ONLY | cl::CL_MEM_READ_ONLY;
    let is_query = call.value("param_value_size_ret").is_some();
    call.parameters().find_map(|(name, kind, value)| {
        let reason = match (name, kind, value) {
            (
                "ptr" | "src_ptr" | "dst_ptr" | "svm_ptr" | "pattern" | "strings",
                _,
                Value::Number(0),
            )
            | ("region" | "kernel_name" | "buffer_create_info", _, Value::Null) => "it is NULL",
            ("size" | "count" | "num_events", _, Value::Number(0)) => "it is 0",
            (_, Kind::Flags(cl::Group::Mem), Value::Number(flags))
                if (flags & ACCESS).count_ones() > 1 =>
            {
                "it names more than one kind of access"
            }
            // A query that asks only for the size can fail for nothing else.
            ("param_name", ..)
                if is_query && matches!(call.value("param_value"), Some(Value::Null)) =>
            {
                return Some((
                    name,
                    format!("the driver does not know {}", display::value(call, kind, value)),
                ));
            }
            _ => return None,
        };
        Some((name, reason.into()))
    })
}
