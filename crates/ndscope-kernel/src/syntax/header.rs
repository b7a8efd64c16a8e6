//! The types and constants of OpenCL C that clang does not have built in.
//!
//! clang's own header comes in another package than libclang, and takes long to parse. The values
//! here only serve parsing: the device's compiler gets the names, and has its own.

use ndscope_model::capsule::{Scalar, Type};
use std::fmt::Write;

const FIXED: &str = include_str!("header.cl");

/// `version` is such as 120.
pub fn header(version: u32) -> String {
    let mut text = String::from(FIXED);
    for scalar in Scalar::ALL {
        for lanes in Type::LANES {
            let (lane, name) = (scalar.name(), Type { scalar, lanes });
            if lanes > 1 {
                _ = writeln!(
                    text,
                    "typedef {lane} {name} __attribute__((ext_vector_type({lanes})));"
                );
            }
            _ = writeln!(text, "#define as_{name}(x) __builtin_astype(x, {name})");
        }
    }
    for name in ["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"] {
        _ = writeln!(text, "#define as_{name}(x) __builtin_astype(x, {name})");
    }
    let constants = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2";
    for name in constants.split(' ') {
        _ = writeln!(
            text,
            "#define M_{name} 1.5\n#define M_{name}_F 1.5f\n#define M_{name}_H ((half)1.5f)"
        );
    }
    let families = [
        ("FLT", "1.5f", [6, 24, 38, 128, -37, -125]),
        ("DBL", "1.5", [15, 53, 308, 1024, -307, -1021]),
        ("HALF", "((half)1.5f)", [3, 11, 4, 16, -4, -13]),
    ];
    for (family, number, figures) in families {
        let names = ["DIG", "MANT_DIG", "MAX_10_EXP", "MAX_EXP", "MIN_10_EXP", "MIN_EXP"];
        for (name, figure) in names.into_iter().zip(figures).chain([("RADIX", 2)]) {
            _ = writeln!(text, "#define {family}_{name} ({figure})");
        }
        for name in ["MAX", "MIN", "EPSILON"] {
            _ = writeln!(text, "#define {family}_{name} {number}");
        }
    }
    let orders = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL \
                  sRGB sRGBx sRGBA sBGRA ABGR";
    let channels = "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 \
                    UNORM_INT_101010 SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 \
                    UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT UNORM_INT24";
    for (first, names) in [(0x10b0, orders), (0x10d0, channels)] {
        for (value, name) in (first..).zip(names.split_whitespace()) {
            _ = writeln!(text, "#define CLK_{name} {value}");
        }
    }
    // clang declares a built-in function only if the macro of its feature is defined.
    let mut features = "__opencl_c_named_address_space_builtins __opencl_subgroup_builtins \
        cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot \
        cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_shuffle \
        cl_khr_subgroup_shuffle_relative cl_khr_subgroup_clustered_reduce cl_khr_extended_bit_ops \
        cl_khr_integer_dot_product __opencl_c_integer_dot_product_input_4x8bit \
        __opencl_c_integer_dot_product_input_4x8bit_packed __opencl_c_int64 __opencl_c_images"
        .to_owned();
    if version >= 200 {
        features += " __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst \
            __opencl_c_atomic_scope_device __opencl_c_atomic_scope_all_devices \
            __opencl_c_work_group_collective_functions __opencl_c_read_write_images";
    }
    if version == 200 {
        features += " __opencl_c_generic_address_space __opencl_c_pipes __opencl_c_device_enqueue";
    }
    for name in features.split_whitespace() {
        _ = writeln!(text, "#ifndef {name}\n#define {name} 1\n#endif");
    }
    text
}
