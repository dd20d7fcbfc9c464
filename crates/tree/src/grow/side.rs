//! The loss of one side of a split, kept up to date as rows join it.

use std::collections::BinaryHeap;

use super::node::RowStats;
use super::problem::entropy_term;
use crate::ranked::Ranked;

pub(super) trait Side {
    fn clear(&mut self);

    /// Adds a row, and gives the merit of the side: minus its loss, up to a term that is the
    /// same for every split.
    fn add(&mut self, row_stats: &RowStats) -> f64;
}

pub(super) struct Gini<'a> {
    by_class: &'a mut [f64],
    squares: f64,
    weight: f64,
}

impl<'a> Gini<'a> {
    pub(super) fn new(by_class: &'a mut [f64]) -> Self {
        Self { by_class, squares: 0.0, weight: 0.0 }
    }
}

impl Side for Gini<'_> {
    #[inline(always)]
    fn clear(&mut self) {
        self.by_class.fill(0.0);
        (self.squares, self.weight) = (0.0, 0.0);
    }

    #[inline(always)]
    fn add(&mut self, row_stats: &RowStats) -> f64 {
        let total = &mut self.by_class[row_stats.class as usize];
        self.squares += row_stats.weight * (2.0 * *total + row_stats.weight);
        *total += row_stats.weight;
        self.weight += row_stats.weight;
        self.squares / self.weight
    }
}

pub(super) struct Entropy<'a> {
    /// The weight of each class, and its term in `sum`.
    by_class: &'a mut [[f64; 2]],
    /// The terms of whole weights, if all weights are whole.
    known_terms: &'a [f64],
    sum: f64,
    weight: f64,
}

impl<'a> Entropy<'a> {
    /// `room` has two numbers for each class.
    pub(super) fn new(room: &'a mut [f64], known_terms: &'a [f64]) -> Self {
        Self { by_class: room.as_chunks_mut().0, known_terms, sum: 0.0, weight: 0.0 }
    }
}

impl Side for Entropy<'_> {
    #[inline(always)]
    fn clear(&mut self) {
        self.by_class.fill([0.0; 2]);
        (self.sum, self.weight) = (0.0, 0.0);
    }

    #[inline(always)]
    fn add(&mut self, row_stats: &RowStats) -> f64 {
        let term = |weight: f64| match self.known_terms.get(weight as u32 as usize) {
            Some(&known) => known,
            None => entropy_term(weight),
        };
        let class = &mut self.by_class[row_stats.class as usize];
        let [total, old_term] = *class;
        *class = [total + row_stats.weight, term(total + row_stats.weight)];
        self.sum += class[1] - old_term;
        self.weight += row_stats.weight;
        self.sum - term(self.weight)
    }
}

/// A running weighted median, which is the top of `lower`.
#[derive(Default)]
pub(super) struct Absolute {
    lower: Half,
    /// Holds its residuals negated, so that the least is on top.
    upper: Half,
}

#[derive(Default)]
struct Half {
    /// Weights, ranked by residual.
    heap: BinaryHeap<Ranked<f64>>,
    weight: f64,
    sum: f64,
}

impl Half {
    fn push(&mut self, residual: f64, weight: f64) {
        self.heap.push(Ranked(residual, weight));
        self.weight += weight;
        self.sum += weight * residual;
    }

    fn hand_top_to(&mut self, other: &mut Self) {
        if let Some(Ranked(residual, weight)) = self.heap.pop() {
            self.weight -= weight;
            self.sum -= weight * residual;
            other.push(-residual, weight);
        }
    }

    fn top(&self) -> (f64, f64) {
        self.heap.peek().map_or((f64::INFINITY, 0.0), |top| (top.0, top.1))
    }
}

impl Side for &mut Absolute {
    fn clear(&mut self) {
        for half in [&mut self.lower, &mut self.upper] {
            half.heap.clear();
            (half.weight, half.sum) = (0.0, 0.0);
        }
    }

    fn add(&mut self, row_stats: &RowStats) -> f64 {
        let Absolute { lower, upper } = self;
        if row_stats.residual <= lower.top().0 {
            lower.push(row_stats.residual, row_stats.weight);
        } else {
            upper.push(-row_stats.residual, row_stats.weight);
        }
        while lower.weight < upper.weight && !upper.heap.is_empty() {
            upper.hand_top_to(lower);
        }
        while lower.weight - upper.weight >= 2.0 * lower.top().1 && lower.heap.len() > 1 {
            lower.hand_top_to(upper);
        }
        lower.sum + upper.sum - lower.top().0 * (lower.weight - upper.weight)
    }
}
