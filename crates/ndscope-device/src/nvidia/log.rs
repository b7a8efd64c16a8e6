//! Reads what NVIDIA's assembler says under `-cl-nv-verbose`.

use ndscope_model::{Usage, Usages};

pub const NEXT_KERNEL: &str = "Compiling entry function '";

/// The kernels whose registers the log gives; `None` if the assembler did not run.
pub fn usages(log: &str) -> Option<Usages> {
    let mut lines = log.lines().filter_map(|line| line.strip_prefix("ptxas")).peekable();
    lines.peek()?;
    // The functions that a kernel calls follow it, each with spills of its own.
    let mut kernels: Vec<(&str, Usage)> = Vec::new();
    for line in lines {
        if let Some((_, rest)) = line.split_once(NEXT_KERNEL) {
            kernels.push((rest.split('\'').next().unwrap_or_default(), Usage::default()));
        } else if let Some((_, usage)) = kernels.last_mut() {
            line.split([':', '.', ',']).for_each(|phrase| _ = add(usage, phrase.trim()));
        }
    }
    let whole = kernels.into_iter().filter(|(_, usage)| usage.registers != 0);
    Some(whole.map(|(name, usage)| (name.to_owned(), usage)).collect())
}

/// `phrase` is such as "Used 32 registers" or "8 bytes spill stores".
fn add(usage: &mut Usage, phrase: &str) -> Option<()> {
    let (number, what) = phrase.strip_prefix("Used ").unwrap_or(phrase).split_once(' ')?;
    let (number, spills) = (number.parse::<u64>().ok()?, &mut usage.spills);
    match what {
        "registers" => usage.registers = number.try_into().ok()?,
        "bytes spill stores" => spills.store_bytes = spills.store_bytes.saturating_add(number),
        "bytes spill loads" => spills.load_bytes = spills.load_bytes.saturating_add(number),
        "bytes stack frame" | "bytes cumulative stack size" => {
            usage.stack_bytes = usage.stack_bytes.max(number);
        }
        _ => {}
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndscope_model::Spills;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// In the shape of driver 580's. `blend` calls `mix`, which is not inlined.
    const LOG: &str = "\
(): Warning: Function blend is a kernel, with 9 registers, 9 bytes spill stores

ptxas info    : Overriding maximum register limit 256 for 'blend' with  32 of maxrregcount option
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'blend' for 'sm_90a'
ptxas info    : Function properties for blend
ptxas         .     448 bytes stack frame, 8 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 32 registers, used 0 barriers
ptxas info    : Compile time = 38.058 ms
ptxas info    : Function properties for mix
ptxas         .     0 bytes stack frame, 932 bytes spill stores, 960 bytes spill loads
ptxas info    : Compiling entry function 'sort' for 'sm_90a'
ptxas info    : Function properties for sort
ptxas         .     160 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 15 registers, used 1 barriers, 176 bytes cumulative stack size, 14 bytes smem
";

    fn usage(registers: u32, store_bytes: u64, load_bytes: u64, stack_bytes: u64) -> Usage {
        Usage { registers, spills: Spills { store_bytes, load_bytes }, stack_bytes }
    }

    #[test]
    fn a_kernel_has_the_spills_of_the_functions_that_it_calls() {
        let wanted = [("blend", usage(32, 940, 960, 448)), ("sort", usage(15, 0, 0, 176))];
        assert_eq!(usages(LOG), Some(wanted.map(|(name, it)| (name.to_owned(), it)).into()));
    }

    #[test]
    fn a_cached_build_differs_from_a_program_without_kernels() {
        assert_eq!(usages("\n\n"), None);
        assert_eq!(usages(LOG.lines().next().unwrap()), None);
        assert_eq!(usages("ptxas info    : 0 bytes gmem\n"), Some(Usages::new()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_log_with_a_stray_line_or_a_cut_gives_no_wrong_registers(
            stray in "(ptxas [ .:,0-9a-q]{0,40})?", place in 0..14_usize, cut in 0..LOG.len(),
        ) {
            let mut lines: Vec<_> = LOG[..cut].lines().collect();
            lines.insert(place.min(lines.len()), &stray);
            let whole = usages(LOG).unwrap();
            for (name, usage) in usages(&lines.join("\n")).unwrap_or_default() {
                prop_assert_eq!(usage.registers, whole[&name].registers);
            }
        }
    }
}
