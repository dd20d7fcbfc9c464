//! The candidates, in the order in which they are tried.
//!
//! The order is that of their gain to a blend on the development tables of `benches/accuracy`.

use fitwright_core::{Dataset, Matrix, Task};

use crate::candidate::{Candidate, Kind, Layers, Start, Trees};

/// The histogram updates of a second, roughly, for each thread. It only picks learning rates.
const UPDATES_PER_SECOND: f64 = 4e8;
/// A fold of fewer rows than this is too noisy to stop on.
const LEAST_ROWS_TO_VALIDATE: usize = 400;
/// From so many rows on the default booster has large trees, all alike.
const LARGE_ROWS: usize = 100_000;
/// The most columns for a network, whose first layer grows with them.
const MOST_COLUMNS: usize = 1000;

/// The trees of the default booster.
const VARIED: Trees = Trees {
    rounds: 5000,
    learning_rate: 0.04,
    max_leaves: 48,
    vary_trees: true,
    random_thresholds: None,
    min_samples_leaf: 5,
    max_features: 0.45,
    subsample: 1.0,
    l2: 4.0,
    path_smoothing: 20.0,
    category_penalty: 0.7,
    start: Start::Nothing,
};
const SHARP: Trees =
    Trees { max_leaves: 24, vary_trees: false, l2: 1.0, path_smoothing: 0.0, ..VARIED };
const LARGE: Trees = Trees { max_leaves: 63, min_samples_leaf: 20, max_features: 0.7, ..SHARP };
const LARGE_VARIED: Trees = Trees { max_leaves: 200, min_samples_leaf: 20, ..VARIED };
const WARY: Trees = Trees { category_penalty: 1.5, l2: 15.0, ..SHARP };
const SMOOTH: Trees = Trees { max_leaves: 16, random_thresholds: Some(true), ..VARIED };
const DEEP_SMOOTH: Trees =
    Trees { max_leaves: 64, random_thresholds: Some(true), subsample: 0.8, ..SHARP };

const NETWORK: Layers = Layers {
    epochs: 60,
    width: 64,
    depth: 3,
    knots: 32,
    learning_rate: 0.008,
    weight_decay: 0.1,
    dropout: 0.15,
};
const SMOOTH_NETWORK: Layers = Layers {
    depth: 2,
    knots: 4,
    learning_rate: 0.005,
    weight_decay: 0.5,
    dropout: 0.25,
    ..NETWORK
};
const LIGHT_NETWORK: Layers = Layers { depth: 2, knots: 12, dropout: 0.02, ..NETWORK };
const WIDE_NETWORK: Layers = Layers { epochs: 100, width: 128, knots: 16, ..NETWORK };

/// The default booster, which needs no folds.
pub(crate) fn default_booster<T: Task>(data: &Dataset<'_, T>, seed: u64) -> Candidate {
    let is_rate = data.exposure().is_some();
    Candidate {
        name: "boost",
        kind: Kind::DefaultBooster,
        cost: 1.0,
        validates: false,
        is_rate,
        seed,
    }
}

/// The candidates that suit these rows, the first of them within about so many `seconds`.
pub(crate) fn portfolio<T: Task>(data: &Dataset<'_, T>, seconds: f64, seed: u64) -> Vec<Candidate> {
    let (n_rows, n_classes) = (data.n_rows(), data.task().class_names().len());
    let per_row = match data.features().matrix() {
        Matrix::Sparse(x) => x.values().len() / n_rows,
        _ => data.n_columns(),
    };
    let updates =
        n_rows as f64 * (per_row + 8) as f64 * if n_classes > 2 { n_classes as f64 } else { 1.0 };
    // A booster needs some 60 / rate rounds, so few rounds call for a higher rate.
    let rounds = seconds * rayon::current_num_threads() as f64 * UPDATES_PER_SECOND / updates;
    let least_rate = [0.06, 0.1, 0.15, 0.2].into_iter().rev().find(|rate| rounds < 90.0 / rate);
    let unit = typical_weight(data).min(1.0);
    let booster = |name, cost, trees: Trees| {
        let learning_rate = trees.learning_rate.max(least_rate.unwrap_or(0.0));
        let min_samples_leaf = (n_rows / 20).clamp(1, trees.min_samples_leaf);
        let trees = Trees { learning_rate, min_samples_leaf, l2: trees.l2 * unit, ..trees };
        (name, cost, Kind::Booster(trees))
    };
    let (usual, varied) =
        if n_rows < LARGE_ROWS { (VARIED, VARIED) } else { (LARGE, LARGE_VARIED) };
    let arithmetic =
        booster("boost with arithmetic", 1.0, Trees { start: Start::Arithmetic, ..varied });
    let residual = booster("boost after linear", 0.8, Trees { start: Start::Linear, ..usual });
    let deep_smooth = booster("boost, deep and smooth", 1.2, DEEP_SMOOTH);
    let wary = booster("boost, wary of categories", 0.8, WARY);
    let smooth = booster("boost, smooth", 0.7, SMOOTH);
    let sharp = booster("boost, sharp", 0.7, SHARP);
    let network = ("network", 0.0, Kind::Network(NETWORK));
    let smooth_network = ("network, smooth", 0.0, Kind::Network(SMOOTH_NETWORK));
    let light_network = ("network, light", 0.0, Kind::Network(LIGHT_NETWORK));
    let wide_network = ("network, wide", 0.0, Kind::Network(WIDE_NETWORK));
    let (linear, usual) = (("linear", 0.2, Kind::Linear), booster("boost", 1.0, usual));
    // On few rows, inner folds cost little.
    let is_small = n_rows < LEAST_ROWS_TO_VALIDATE && updates < 1e5 && rounds > 1e5;
    let mut entries = match n_rows {
        _ if is_small => vec![("boost", 1.0, Kind::DefaultBooster), linear, smooth_network],
        ..10_000 => vec![
            usual,
            network,
            arithmetic,
            residual,
            smooth_network,
            linear,
            wary,
            wide_network,
            smooth,
            light_network,
            deep_smooth,
            sharp,
        ],
        10_000..LARGE_ROWS => vec![
            usual,
            network,
            arithmetic,
            residual,
            wary,
            linear,
            smooth_network,
            wide_network,
            deep_smooth,
            sharp,
            smooth,
        ],
        _ => vec![usual, arithmetic, network, residual, deep_smooth, wary, wide_network],
    };
    let (is_dense, has_offsets) = (!data.features().is_sparse(), data.offsets().is_some());
    entries.retain(|(.., kind)| match kind {
        Kind::Booster(Trees { start: Start::Arithmetic, .. }) => is_dense,
        Kind::Booster(Trees { start: Start::Linear, .. }) => n_classes == 0 && !has_offsets,
        Kind::Booster(_) | Kind::DefaultBooster => true,
        Kind::Network(_) => is_dense && data.n_columns() <= MOST_COLUMNS && !has_offsets,
        Kind::Linear => !has_offsets,
    });
    let candidate = |((name, cost, kind), offset)| Candidate {
        name,
        kind,
        cost,
        validates: !is_small && matches!(kind, Kind::Booster(_) | Kind::Network(_)),
        ..default_booster(data, seed.wrapping_add(offset))
    };
    entries.into_iter().zip(0..).map(candidate).collect()
}

/// The median of the weights that are not zero.
fn typical_weight<T: Task>(data: &Dataset<'_, T>) -> f64 {
    let mut weights = data.weights().unwrap_or(&[1.0]).to_vec();
    weights.retain(|&weight| weight > 0.0);
    let middle = weights.len() / 2;
    *weights.select_nth_unstable_by(middle, f64::total_cmp).1
}
