//! The elastic-net penalty on the slopes.

/// `l1·‖b‖₁ + ½·l2·‖b‖²`, on the first `n_slopes` coefficients.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Penalty {
    pub(crate) l1: f64,
    pub(crate) l2: f64,
    pub(crate) n_slopes: usize,
}

impl Penalty {
    pub(crate) fn is_none(&self) -> bool {
        self.l1 == 0.0 && self.l2 == 0.0
    }

    /// The `l1` and `l2` of one coefficient.
    #[inline]
    pub(crate) fn on(&self, coefficient: usize) -> (f64, f64) {
        if coefficient < self.n_slopes { (self.l1, self.l2) } else { (0.0, 0.0) }
    }

    pub(crate) fn value(&self, coefficients: &[f64]) -> f64 {
        let term = |slope: &f64| (self.l1 + 0.5 * self.l2 * slope.abs()) * slope.abs();
        let (whole, rest) = coefficients[..self.n_slopes].as_chunks::<8>();
        let mut sums = [0.0; 8];
        for slopes in whole {
            sums.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += term(slope));
        }
        sums.into_iter().chain(rest.iter().map(term)).sum()
    }

    /// How much the penalty grows as one coefficient moves, without subtracting two totals.
    #[inline]
    pub(crate) fn change(&self, coefficient: usize, from: f64, to: f64) -> f64 {
        let (l1, l2) = self.on(coefficient);
        l1 * (to.abs() - from.abs()) + 0.5 * l2 * (to - from) * (to + from)
    }

    /// The objective's subgradient that is nearest to zero, given the loss's `gradient`.
    #[inline]
    pub(crate) fn subgradient(&self, coefficient: usize, value: f64, gradient: f64) -> f64 {
        let (l1, l2) = self.on(coefficient);
        if value == 0.0 {
            soft_threshold(gradient, l1)
        } else {
            gradient + l2 * value + l1.copysign(value)
        }
    }

    /// Adds to all classes' coefficients of each column whatever makes the penalty least. That changes no
    /// probability, so the solvers alone would find it only slowly.
    ///
    /// Where a range of shifts is as good, `canonical` takes the one nearest to a sum of zero, and
    /// otherwise the smallest is taken.
    pub(crate) fn centre_classes(&self, coefficients: &mut [f64], outputs: usize, canonical: bool) {
        if outputs == 1 {
            return;
        }
        let (mut candidates, count) = (Vec::new(), outputs as f64);
        for (column, values) in coefficients.chunks_exact_mut(outputs).enumerate() {
            let (l1, l2) = self.on(column * outputs);
            let mut shift = values.iter().sum::<f64>() / count;
            if l1 > 0.0 && values.iter().any(|&value| value != 0.0) {
                // The best shift is the median of the kinks and of each piece's stationary point.
                let stationary = |below: usize| match 2.0 * below as f64 - count {
                    0.0 if l2 == 0.0 && !canonical => 0.0,
                    0.0 => shift,
                    excess => shift - l1 * excess / (l2 * count),
                };
                candidates.clear();
                candidates.extend((0..=outputs).map(stationary).chain(values.iter().copied()));
                shift = *candidates.select_nth_unstable_by(outputs, f64::total_cmp).1;
            }
            values.iter_mut().for_each(|value| *value -= shift);
        }
    }
}

/// The proximal operator of L1: moves `value` toward zero by `amount`, and no further than zero.
#[inline(always)]
pub(crate) fn soft_threshold(value: f64, amount: f64) -> f64 {
    let capped = if value < amount { value } else { amount };
    value - if capped > -amount { capped } else { -amount }
}
