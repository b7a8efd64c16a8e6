//! A chart's axis: its range, and round values to label.

const MAX_TICKS: usize = 7;
/// A linear axis would press the values at the low end of a wider range together.
const RATIO_FOR_LOG: f64 = 5.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Count,
    Percent,
    Nanoseconds,
    Bytes,
    BytesPerSecond,
}

impl Unit {
    /// The largest multiple that leaves `value` at least 1, and its name.
    fn multiple(self, value: f64) -> (f64, &'static str) {
        let (step, names): (f64, &[_]) = match self {
            Self::Count if value < 10_000.0 => (1000.0, &[""]),
            Self::Count => (1000.0, &["", "k", "M", "G"]),
            Self::Percent => (1000.0, &["%"]),
            Self::Nanoseconds => (1000.0, &[" ns", " µs", " ms", " s"]),
            Self::Bytes => (1024.0, &[" B", " KiB", " MiB", " GiB", " TiB"]),
            Self::BytesPerSecond => (1000.0, &[" B/s", " kB/s", " MB/s", " GB/s", " TB/s"]),
        };
        let multiples = (0..).map(|power| step.powi(power)).zip(names.iter().copied());
        multiples.take_while(|(size, _)| *size <= value).last().unwrap_or((1.0, names[0]))
    }
}

pub struct Axis {
    pub label: String,
    low: f64,
    high: f64,
    is_log: bool,
    /// Each value and its text.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// Covers `low..=high` with round steps of at least 1.
    pub fn linear(label: &str, unit: Unit, low: f64, high: f64) -> Self {
        let (size, _) = unit.multiple(high);
        let least = ((high - low) / (MAX_TICKS - 2) as f64).max(high * 1e-6).max(1.0) / size;
        let power = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|it| it * power >= least).unwrap_or(10.0);
        let step = step * power * size;
        let low = (low / step).floor() * step;
        Self::stepped(label, unit, low, ((high / step).ceil() * step).max(low + step), step)
    }

    /// Exactly `low..=high`, with a tick at each `step` from `low`.
    pub fn stepped(label: &str, unit: Unit, low: f64, high: f64, step: f64) -> Self {
        let (size, name) = unit.multiple(high);
        let decimals = (-(step / size).log10() - 1e-9).ceil().max(0.0) as usize;
        let values = (0..=MAX_TICKS).map(|index| low + step * index as f64);
        let tick = |value: f64| match value {
            0.0 => (value, "0".into()),
            _ => (value, format!("{:.decimals$}{name}", value / size)),
        };
        let ticks = values.take_while(|value| *value <= high + step / 1000.0).map(tick).collect();
        Self { label: label.into(), low, high, is_log: false, ticks }
    }

    /// Values below 1 count as 1.
    pub fn log(label: &str, unit: Unit, low: f64, high: f64) -> Self {
        let (low, high) = (low.max(1.0), high.max(1.0));
        let (base, factors): (f64, &[f64]) = match unit {
            Unit::Bytes => (2.0, &[1.0]),
            _ if high / low < 50.0 => (10.0, &[1.0, 2.0, 5.0]),
            _ => (10.0, &[1.0]),
        };
        let round = (0..128).flat_map(|power| factors.iter().map(move |it| it * base.powi(power)));
        let round: Vec<_> = round.collect();
        let first = round.partition_point(|&value| value < low).saturating_sub(1);
        let last = round.partition_point(|&value| value <= high).min(round.len() - 1);
        let stride = (last + 1 - first).div_ceil(MAX_TICKS);
        let tick = |&value: &f64| {
            let (size, name) = unit.multiple(value);
            (value, format!("{:.0}{name}", value / size))
        };
        let ticks = round[first.next_multiple_of(stride)..=last].iter().step_by(stride).map(tick);
        let (low, high) = (round[first], round[last]);
        Self {
            label: format!("{label} (log scale)"),
            low,
            high,
            is_log: true,
            ticks: ticks.collect(),
        }
    }

    /// Logarithmic over whole powers of ten, which may be below 1.
    pub fn decades(label: &str, low: f64, high: f64) -> Self {
        let power = |value: f64| value.log10().clamp(-18.0, 18.0);
        let first = power(low).floor() as i32;
        let last = (power(high).ceil() as i32).max(first + 1);
        let tick = |power: i32| {
            let value = 10_f64.powi(power);
            (value, format!("{value:.*}", (-power).max(0) as usize))
        };
        let stride = ((last + 1 - first) as usize).div_ceil(MAX_TICKS);
        Self {
            label: format!("{label} (log scale)"),
            low: tick(first).0,
            high: tick(last).0,
            is_log: true,
            ticks: (first..=last).step_by(stride).map(tick).collect(),
        }
    }

    /// Logarithmic if the range is wide, and otherwise linear from `linear_low`.
    pub fn fitting(label: &str, unit: Unit, linear_low: f64, low: f64, high: f64) -> Self {
        match high > low.max(1.0) * RATIO_FOR_LOG {
            true => Self::log(label, unit, low, high),
            false => Self::linear(label, unit, linear_low, high),
        }
    }

    /// From 0 to 1.
    pub fn place(&self, value: f64) -> f64 {
        let scale =
            |value: f64| if self.is_log { value.max(self.low.min(1.0)).ln() } else { value };
        let place = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low));
        if place.is_nan() { 0.0 } else { place.clamp(0.0, 1.0) }
    }

    /// The value at `place`.
    pub fn value(&self, place: f64) -> f64 {
        match self.is_log {
            true => self.low * (self.high / self.low).powf(place),
            false => self.low + (self.high - self.low) * place,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> String {
        axis.ticks.iter().map(|tick| tick.1.as_str()).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn ticks_are_round_and_have_units() {
        let narrow = Axis::linear("", Unit::Nanoseconds, 100_120.0, 100_390.0);
        assert_eq!(labels(&narrow), "100.1 µs|100.2 µs|100.3 µs|100.4 µs");
        assert_eq!(labels(&Axis::linear("", Unit::Count, 0.0, 2.0)), "0|1|2");
        let wide = Axis::log("", Unit::Nanoseconds, 900.0, 2e6);
        assert_eq!(labels(&wide), "100 ns|1 µs|10 µs|100 µs|1 ms|10 ms");
        assert_eq!(labels(&Axis::log("", Unit::Bytes, 4096.0, 4096.0)), "2 KiB|4 KiB|8 KiB");
        let fractions = Axis::decades("", 0.02, 70.0);
        assert_eq!(labels(&fractions), "0.01|0.1|1|10|100");
        assert!((fractions.place(0.1) - 0.25).abs() < 1e-9);
    }

    #[test]
    fn any_range_has_a_few_ticks_and_holds_its_ends() {
        let values = [0.0, 1.0, 7.0, 1e9, 1e9 + 1.0, u64::MAX as f64, 1e28];
        for unit in [Unit::Count, Unit::Nanoseconds, Unit::Bytes, Unit::BytesPerSecond] {
            for (index, &low) in values.iter().enumerate() {
                for &high in &values[index..] {
                    for axis in [Axis::linear("", unit, low, high), Axis::log("", unit, low, high)]
                    {
                        assert!((2..=MAX_TICKS + 1).contains(&axis.ticks.len()), "{low} {high}");
                        assert!(axis.low <= low.max(1.0) * (1.0 + 1e-9), "{low} {high}");
                        assert!(axis.high * (1.0 + 1e-9) >= high, "{low} {high}");
                    }
                }
            }
        }
    }
}
