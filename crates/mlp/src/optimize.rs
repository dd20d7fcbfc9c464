//! The optimizers: Muon for the weights of hidden layers, and AdamW for the rest.

use fitwright_kernel::vectorized;

use crate::layers::{product, view, view_mut};

const MOMENTUM: f32 = 0.9;
/// The share of Adam's mean squared gradient that each step keeps.
const MEMORY: f32 = 0.98;
/// Added to what would otherwise decay into subnormal numbers, which are slow.
const TINY: f32 = 1e-18;
/// Muon's polynomial `a·s + b·s³ + c·s⁵`, which brings singular values near 1 in few iterations.
const NEWTON_SCHULZ: [f32; 3] = [3.4445, -4.775, 2.0315];
const ITERATIONS: usize = 3;

/// Some parameters, and what the optimizer keeps for them.
#[derive(Debug, Clone)]
pub(crate) struct Parameters {
    pub(crate) values: Vec<f32>,
    pub(crate) gradient: Vec<f32>,
    /// The running average of the values, which is what predicts.
    pub(crate) average: Vec<f32>,
    momentum: Vec<f32>,
    /// Adam's mean squared gradient, or Muon's room to work in.
    squares: Vec<f32>,
}

/// One step of an optimizer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Step {
    /// Counted from 1.
    pub(crate) number: usize,
    pub(crate) rate: f32,
    /// The penalties on the values' squares and sizes, which are kept apart from the gradient.
    pub(crate) l2: f32,
    pub(crate) l1: f32,
    /// The share of the new values in the average.
    pub(crate) averaging: f32,
}

impl Parameters {
    pub(crate) fn new(values: Vec<f32>) -> Self {
        let zeros = vec![0.0; values.len()];
        let (gradient, momentum) = (zeros.clone(), zeros.clone());
        Self { average: values.clone(), values, gradient, momentum, squares: zeros }
    }

    /// A step of AdamW (Loshchilov and Hutter, 2019).
    pub(crate) fn adam(&mut self, step: Step) {
        let (momentum, squares) = (&mut self.momentum[..], &mut self.squares[..]);
        let gradient = &mut self.gradient[..];
        vectorized(
            #[inline(always)]
            move || {
                for ((g, momentum), square) in gradient.iter_mut().zip(momentum).zip(squares) {
                    *momentum = MOMENTUM * *momentum + (1.0 - MOMENTUM) * *g + TINY;
                    *square = MEMORY * *square + (1.0 - MEMORY) * *g * *g + TINY;
                    *g = *momentum / square.sqrt();
                }
            },
        );
        let power = step.number.min(10_000) as i32;
        self.descend(step, (1.0 - MEMORY.powi(power)).sqrt() / (1.0 - MOMENTUM.powi(power)));
    }

    /// A step of Muon (Jordan et al., 2024) for a matrix of this width: along the momentum, with
    /// its singular values made nearly equal.
    pub(crate) fn muon(&mut self, step: Step, width: usize) {
        for (momentum, g) in self.momentum.iter_mut().zip(&mut self.gradient) {
            *momentum = MOMENTUM * *momentum + *g + TINY;
            *g += MOMENTUM * *momentum;
        }
        let gradient = ndarray::aview1(&self.gradient);
        let factor = (gradient.dot(&gradient).sqrt() + 1e-12).recip();
        self.gradient.iter_mut().for_each(|g| *g *= factor);

        let (height, [a, b, c]) = (self.values.len() / width, NEWTON_SCHULZ);
        let side = height.min(width);
        let (mut gram, mut polynomial) = (vec![0.0; side * side], vec![0.0; side * side]);
        for _ in 0..ITERATIONS {
            let (x, to) = (view(&self.gradient, width), view_mut(&mut self.squares, width));
            let (x, to) = if side == width { (x, to) } else { (x.transpose(), to.transpose_mut()) };
            product(view_mut(&mut gram, side), x.transpose(), x);
            product(view_mut(&mut polynomial, side), view(&gram, side), view(&gram, side));
            polynomial.iter_mut().zip(&gram).for_each(|(sum, gram)| *sum = c * *sum + b * gram);
            polynomial.iter_mut().step_by(side + 1).for_each(|diagonal| *diagonal += a);
            product(to, x, view(&polynomial, side));
            std::mem::swap(&mut self.gradient, &mut self.squares);
        }
        // This factor gives the steps about the size of Adam's, so that one rate serves both.
        self.descend(step, 0.2 * (height.max(width) as f32).sqrt());
    }

    /// Moves against the direction that has taken the gradient's place.
    fn descend(&mut self, Step { rate, l2, l1, averaging, .. }: Step, factor: f32) {
        let (values, average) = (&mut self.values[..], &mut self.average[..]);
        let direction = &self.gradient[..];
        vectorized(
            #[inline(always)]
            move || {
                for ((value, average), direction) in values.iter_mut().zip(average).zip(direction) {
                    let moved = *value - rate * (l2 * *value + factor * direction);
                    *value = (moved.abs() - rate * l1).max(TINY).copysign(moved);
                    *average += averaging * (*value - *average);
                }
            },
        );
    }
}
