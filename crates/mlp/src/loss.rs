//! The squared error and the log loss of a network's outputs.

use fitwright_core::{Dataset, Link, Task};

/// How a network's outputs become scores, so that it starts at the best constant and works in units
/// of about 1.
#[derive(Debug, Clone)]
pub(crate) struct Output {
    pub(crate) link: Link,
    pub(crate) scale: f64,
    pub(crate) intercepts: Vec<f64>,
}

/// The targets and weights of some rows.
#[derive(Debug)]
pub(crate) struct Targets {
    /// Standardized numbers, or the positions of classes.
    values: Vec<f64>,
    /// Their mean is 1.
    weights: Vec<f64>,
}

impl Output {
    pub(crate) fn new<T: Task>(data: &Dataset<'_, T>) -> Self {
        let (n_classes, weights) = (data.task().class_names().len(), weights(data));
        let rows = || {
            let targets = data.y().iter().map(|&y| T::number_from(y));
            targets.zip(weights.iter().map(|weight| weight / weights.len() as f64))
        };
        if n_classes == 0 {
            let first = T::number_from(data.y()[0]);
            let mean = first + rows().map(|(y, share)| share * (y - first)).sum::<f64>();
            let scale =
                rows().fold(0.0, |norm: f64, (y, share)| norm.hypot(share.sqrt() * (y - mean)));
            return Self { link: Link::Identity, scale, intercepts: vec![mean] };
        }
        let mut shares = vec![0.0; n_classes];
        rows().for_each(|(class, share)| shares[class as usize] += share);
        let intercepts = match shares[..] {
            [first, second] => vec![(second / first).ln().clamp(-40.0, 40.0)],
            _ => shares.iter().map(|share| share.ln()).collect(),
        };
        Self { link: Link::for_classes(n_classes), scale: 1.0, intercepts }
    }

    pub(crate) fn targets<T: Task>(&self, data: &Dataset<'_, T>) -> Targets {
        let value = |&y: &T::Code| match (self.link, T::number_from(y)) {
            (Link::Identity, _) if self.scale == 0.0 => 0.0,
            (Link::Identity, y) => (y - self.intercepts[0]) / self.scale,
            (_, class) => class,
        };
        Targets { values: data.y().iter().map(value).collect(), weights: weights(data) }
    }

    /// Replaces the outputs for these `rows` by the gradient of their mean loss, and gives the sum
    /// of their losses.
    pub(crate) fn loss(&self, y: &Targets, rows: &[usize], outputs: &mut [f32]) -> f64 {
        let (mut total, mut predicted) = (0.0, self.intercepts.clone());
        for (&row, outputs) in rows.iter().zip(outputs.chunks_exact_mut(predicted.len())) {
            let (target, weight) = (y.values[row], y.weights[row]);
            let loss = if self.link == Link::Identity {
                predicted[0] = f64::from(outputs[0]) - target;
                predicted[0].powi(2)
            } else {
                let scores = outputs.iter().zip(&self.intercepts);
                predicted.iter_mut().zip(scores).for_each(|(p, (&a, b))| *p = f64::from(a) + b);
                self.link.apply(&mut predicted);
                let (own, truth) =
                    if self.link == Link::Logit { (0, target) } else { (target as usize, 1.0) };
                predicted[own] -= truth;
                -(1.0 - predicted[own].abs()).max(1e-15).ln()
            };
            total += weight * loss;
            for (output, error) in outputs.iter_mut().zip(&predicted) {
                // Smaller errors would become subnormal numbers on their way back, which are slow.
                let error = error * weight / rows.len() as f64;
                *output = if error.abs() > 1e-12 { error as f32 } else { 0.0 };
            }
        }
        total
    }
}

fn weights<T: Task>(data: &Dataset<'_, T>) -> Vec<f64> {
    let all = || (0..data.n_rows()).map(|row| data.weight(row));
    let total: f64 = all().sum();
    all().map(|weight| weight / total * data.n_rows() as f64).collect()
}
