//! Where the candidates of a search come from.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use crate::{Random, Result, bail, check_memory, ensure};

/// A source of candidates: a [`Grid`] or random [`Draws`].
pub trait Space: Send + Sync {
    /// The parameters of one candidate.
    type Params: Clone + Debug;

    /// The candidates, the same on every call.
    fn candidates(&self) -> Result<Vec<Self::Params>>;
}

/// Listed candidates.
#[derive(Debug, Clone)]
pub struct Grid<P>(pub(super) Vec<P>);

impl<P: Clone + Debug + Send + Sync> Space for Grid<P> {
    type Params = P;

    fn candidates(&self) -> Result<Vec<P>> {
        Ok(self.0.clone())
    }
}

/// Candidates drawn from a [`Distribution`].
#[derive(Debug, Clone)]
pub struct Draws<D> {
    pub(super) distribution: D,
    pub(super) count: usize,
    pub(super) seed: u64,
}

impl<D: Distribution> Space for Draws<D> {
    type Params = D::Value;

    fn candidates(&self) -> Result<Vec<D::Value>> {
        // A discrete space repeats itself. Drawing again spends the budget on new candidates,
        // and the limit on tries ends the search of a space that is smaller than the budget.
        const TRIES: usize = 20;
        check_memory::<D::Value>("a list of candidates", &[self.count])?;
        let mut random = Random::new(self.seed, 0);
        let mut drawn = Vec::new();
        for _ in 0..self.count.saturating_mul(TRIES) {
            let candidate = self.distribution.draw(&mut random)?;
            if !drawn.contains(&candidate) {
                drawn.push(candidate);
            }
            if drawn.len() == self.count {
                break;
            }
        }
        Ok(drawn)
    }
}

/// How to draw one parameter. A tuple of distributions draws a tuple.
pub trait Distribution: Send + Sync {
    /// What is drawn.
    type Value: Clone + Debug + PartialEq;

    /// One draw, or an error if the distribution has no values.
    fn draw(&self, random: &mut Random) -> Result<Self::Value>;
}

/// A number spread evenly over a range: `Uniform(0.0..=1.0)`.
#[derive(Debug, Clone, PartialEq)]
pub struct Uniform(pub RangeInclusive<f64>);

impl Distribution for Uniform {
    type Value = f64;

    fn draw(&self, random: &mut Random) -> Result<f64> {
        let (low, high) = self.0.clone().into_inner();
        ensure!(low <= high && (high - low).is_finite(), Setting, "{self:?} is empty or unbounded");
        Ok((low + (high - low) * random.uniform()).min(high))
    }
}

/// A positive number whose logarithm is spread evenly: `LogUniform(1e-4..=10.0)`.
#[derive(Debug, Clone, PartialEq)]
pub struct LogUniform(pub RangeInclusive<f64>);

impl Distribution for LogUniform {
    type Value = f64;

    fn draw(&self, random: &mut Random) -> Result<f64> {
        let (low, high) = self.0.clone().into_inner();
        ensure!(
            0.0 < low && low <= high && high.is_finite(),
            Setting,
            "{self:?} must run from a positive number up to a finite one"
        );
        Ok(Uniform(low.ln()..=high.ln()).draw(random)?.exp().clamp(low, high))
    }
}

/// A whole number from a range, each equally likely: `Integer(2..=12)`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Integer(pub RangeInclusive<usize>);

impl Distribution for Integer {
    type Value = usize;

    fn draw(&self, random: &mut Random) -> Result<usize> {
        let (low, high) = self.0.clone().into_inner();
        ensure!(low <= high, Setting, "{self:?} is empty");
        Ok(low + random.below((high - low).saturating_add(1)))
    }
}

/// One of a list of values, each equally likely.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Choice<V>(Vec<V>);

impl<V> Choice<V> {
    /// A choice among these values.
    pub fn of(values: impl IntoIterator<Item = V>) -> Self {
        Self(values.into_iter().collect())
    }
}

impl<V: Clone + Debug + PartialEq + Send + Sync> Distribution for Choice<V> {
    type Value = V;

    fn draw(&self, random: &mut Random) -> Result<V> {
        match self.0.get(random.below(self.0.len())) {
            Some(value) => Ok(value.clone()),
            None => bail!(Setting, "a Choice has no values"),
        }
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),+))*) => {$(
        impl<$($type: Distribution),+> Distribution for ($($type,)+) {
            type Value = ($($type::Value,)+);

            fn draw(&self, random: &mut Random) -> Result<Self::Value> {
                Ok(($(self.$index.draw(random)?,)+))
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
