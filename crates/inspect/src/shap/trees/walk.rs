//! The walk over one tree, for a block of rows at once.
//!
//! Every row visits every node, so the rows of a block never part and fill the vector lanes.

use std::hint::select_unpredictable as select;

use fitwright_core::trees::{Rule, Split};
use fitwright_kernel::vectorized;

use super::plan::{Edge, Plan};

/// The rows in a block.
pub(super) const LANES: usize = 32;

/// A number for each row of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub(super) [f64; LANES]);

impl Lanes {
    pub(super) const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    fn from_fn(value: impl Fn(usize) -> f64) -> Self {
        let mut lanes = Self::ZERO;
        for (lane, cell) in lanes.0.iter_mut().enumerate() {
            *cell = value(lane);
        }
        lanes
    }
}

// How a row stands to an edge, among the edges on the same column down to it. These are floats so
// that they fill the same lanes as the values that they choose between.
const LEFT_EARLIER: f64 = 0.0;
const LEAVES: f64 = 1.0;
const STAYS: f64 = 2.0;

#[inline(always)]
fn choose(state: f64, left_earlier: f64, [leaves, stays]: [f64; 2]) -> f64 {
    select(state == STAYS, stays, select(state == LEAVES, leaves, left_earlier))
}

/// What is known at each depth of the present path.
#[derive(Default)]
pub(super) struct Stack {
    /// The position of the edge in the plan.
    edges: Vec<usize>,
    states: Vec<Lanes>,
    /// For each point, the product of `f` over the columns.
    products: Vec<Lanes>,
    /// For each value and point, the sum of value times product over the leaves visited below.
    sums: Vec<Lanes>,
}

impl Stack {
    /// Adds a tree's SHAP values to `out`, which holds the columns of each output in turn.
    pub(super) fn add_tree(&mut self, plan: &Plan<'_>, x: &[Lanes], out: &mut [Lanes]) {
        let levels = plan.depth + 1;
        let grow =
            |list: &mut Vec<Lanes>, len: usize| list.resize(len.max(list.len()), Lanes::ZERO);
        self.edges.resize(levels, 0);
        grow(&mut self.states, levels);
        grow(&mut self.products, levels * plan.n_points);
        grow(&mut self.sums, levels * plan.n_points * plan.n_values);
        self.states[0] = Lanes([STAYS; LANES]);
        self.products[..plan.n_points].fill(Lanes([1.0; LANES]));
        vectorized(
            #[inline(always)]
            || Walk { stack: self, plan, x, out }.run(),
        );
    }
}

struct Walk<'a, 't> {
    stack: &'a mut Stack,
    plan: &'a Plan<'t>,
    x: &'a [Lanes],
    out: &'a mut [Lanes],
}

impl Walk<'_, '_> {
    #[inline(always)]
    fn run(mut self) {
        let edges = &self.plan.edges;
        for (at, edge) in edges.iter().enumerate() {
            self.descend(at, edge);
            let next = edges.get(at + 1).map_or(1, |next| next.depth);
            for depth in (next..=edge.depth).rev() {
                self.ascend(depth);
            }
        }
    }

    #[inline(always)]
    fn descend(&mut self, at: usize, edge: &Edge<'_>) {
        let (stack, n_points) = (&mut *self.stack, self.plan.n_points);
        let [if_left, if_right] = if edge.is_left { [STAYS, LEAVES] } else { [LEAVES, STAYS] };
        let (column, split) = (&self.x[edge.split.column].0, edge.split);
        let own = match split.rule {
            // Spelling out the rule leaves a loop without branches.
            Rule::AtMost(threshold) => {
                let split = Split { rule: Rule::AtMost(threshold), ..split };
                Lanes::from_fn(|l| select(split.goes_left(column[l]), if_left, if_right))
            }
            Rule::OneOf(_) => {
                Lanes::from_fn(|l| select(split.goes_left(column[l]), if_left, if_right))
            }
        };
        let earlier = &stack.states[edge.earlier].0;
        let state = Lanes::from_fn(|l| select(earlier[l] == STAYS, own.0[l], LEFT_EARLIER));
        (stack.edges[edge.depth], stack.states[edge.depth]) = (at, state);

        let effects = &self.plan.effects[at * n_points..][..n_points];
        let (above, here) = stack.products[(edge.depth - 1) * n_points..].split_at_mut(n_points);
        let share = edge.share;
        for ((product, above), effect) in here.iter_mut().zip(&*above).zip(effects) {
            let factor = effect.factor;
            *product = Lanes::from_fn(|l| above.0[l] * choose(state.0[l], share, factor));
        }
    }

    /// Credits the edge at this depth, whose subtree is finished, and hands its sums up.
    #[inline(always)]
    fn ascend(&mut self, depth: usize) {
        let (stack, Plan { n_points, n_values, .. }) = (&mut *self.stack, self.plan);
        let (at, state, width) = (stack.edges[depth], stack.states[depth], n_points * n_values);
        let edge = &self.plan.edges[at];
        let effects = &self.plan.effects[at * n_points..][..*n_points];
        let (above, here) = stack.sums[(depth - 1) * width..].split_at_mut(width);
        for output in 0..*n_values {
            let (below, scale) = match edge.leaf {
                Some(leaf) => (&stack.products[depth * n_points..], leaf.value_at(output)),
                None => (&here[output * n_points..], 1.0),
            };
            let total = &mut self.out[output * self.x.len() + edge.split.column];
            let mut credited = *total;
            let above = above[output * n_points..].iter_mut();
            for ((above, below), effect) in above.zip(below).zip(effects) {
                let (sum, credit) = (Lanes::from_fn(|l| below.0[l] * scale), effect.credit);
                credited =
                    Lanes::from_fn(|l| credited.0[l] + sum.0[l] * choose(state.0[l], 0.0, credit));
                // The left child comes first, and starts its parent's sum.
                *above = if edge.is_left { sum } else { Lanes::from_fn(|l| above.0[l] + sum.0[l]) };
            }
            *total = credited;
        }
    }
}
