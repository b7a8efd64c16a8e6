//! Functions that timings call for, and that SQLite has only in some builds.

use rusqlite::functions::{Aggregate, Context, FunctionFlags};
use rusqlite::{Connection, Error, Result};

type Unary = fn(f64) -> f64;

const UNARY: [(&str, Unary); 7] = [
    ("sqrt", f64::sqrt),
    ("floor", f64::floor),
    ("ceil", f64::ceil),
    ("exp", f64::exp),
    ("ln", f64::ln),
    ("log2", f64::log2),
    ("log10", f64::log10),
];

pub fn add(database: &mut Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    for (name, function) in UNARY {
        let call = move |context: &mut Context<'_>| Ok(number(context, 0)?.map(function));
        database.create_scalar_function(name, 1, flags, call)?;
    }
    database.create_scalar_function("pow", 2, flags, |context| {
        Ok(number(context, 0)?.zip(number(context, 1)?).map(|(base, power)| base.powf(power)))
    })?;
    database.create_aggregate_function("median", 1, flags, Percentile)?;
    database.create_aggregate_function("percentile", 2, flags, Percentile)?;
    database.create_aggregate_function("stddev", 1, flags, Deviation)
}

fn number(context: &Context<'_>, index: usize) -> Result<Option<f64>> {
    let wrong = |_| Error::UserFunctionError("a function of numbers was given text".into());
    context.get(index).map_err(wrong)
}

/// Interpolates between the two nearest values.
struct Percentile;

#[derive(Default)]
struct Sample {
    values: Vec<f64>,
    percent: f64,
}

impl Aggregate<Sample, Option<f64>> for Percentile {
    fn init(&self, context: &mut Context<'_>) -> Result<Sample> {
        let percent = if context.len() == 1 { Some(50.0) } else { number(context, 1)? };
        match percent.filter(|percent| (0.0..=100.0).contains(percent)) {
            Some(percent) => Ok(Sample { values: Vec::new(), percent }),
            None => Err(Error::UserFunctionError("percentile(X, P) needs P from 0 to 100".into())),
        }
    }

    fn step(&self, context: &mut Context<'_>, sample: &mut Sample) -> Result<()> {
        sample.values.extend(number(context, 0)?);
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, sample: Option<Sample>) -> Result<Option<f64>> {
        let Sample { mut values, percent } = sample.unwrap_or_default();
        let Some(last) = values.len().checked_sub(1) else { return Ok(None) };
        let place = last as f64 * percent / 100.0;
        let (_, &mut below, rest) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
        let above = rest.iter().copied().min_by(f64::total_cmp).unwrap_or(below);
        Ok(Some(below + (above - below) * place.fract()))
    }
}

/// That of a sample, updated a value at a time so that large times lose no precision.
struct Deviation;

#[derive(Default)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Aggregate<Moments, Option<f64>> for Deviation {
    fn init(&self, _: &mut Context<'_>) -> Result<Moments> {
        Ok(Moments::default())
    }

    fn step(&self, context: &mut Context<'_>, moments: &mut Moments) -> Result<()> {
        if let Some(value) = number(context, 0)? {
            let distance = value - moments.mean;
            moments.count += 1.0;
            moments.mean += distance / moments.count;
            moments.squares += distance * (value - moments.mean);
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, moments: Option<Moments>) -> Result<Option<f64>> {
        Ok(moments.filter(|it| it.count > 1.0).map(|it| (it.squares / (it.count - 1.0)).sqrt()))
    }
}
