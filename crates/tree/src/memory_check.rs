//! Refusing fits whose models cannot be held in memory.
//!
//! A node stores a value for each class that its rows have, so a class for each row makes a tree
//! grow with the square of the rows. How large other trees grow cannot be told beforehand.

use fitwright_core::{Dataset, Result, Task, check_memory};

use crate::Tree;
use crate::forest::Bagging;
use crate::settings::Settings;

/// Refuses settings for which even the smallest trees that part the classes are too large.
pub(crate) fn check_settings<T: Task>(settings: &Settings, data: &Dataset<'_, T>) -> Result<()> {
    check_memory::<Tree>("a forest (n_estimators)", &[settings.n_estimators])?;
    let Some(classes) = T::as_classes(data.y()) else { return Ok(()) };
    let (n_rows, n_classes) = (data.n_rows(), data.task().class_names().len());
    let mut is_present = vec![false; n_classes];
    for (row, &class) in classes.iter().enumerate() {
        is_present[class as usize] |= data.weight(row) > 0.0;
    }
    let n_present = is_present.into_iter().filter(|&is| is).count();
    let share = if settings.bootstrap { Bagging::coverage(settings, n_rows) } else { 1.0 };
    let n_leaves = ((n_present as f64 * share) as usize).clamp(1, leaves_allowed(settings, n_rows));
    // With a class a row, each split parts one row from the rest. So half the nodes are leaves,
    // and the others have half the classes on average. More rows a class give bushier trees.
    let n_nonzero = (n_present * n_present / n_rows).div_ceil(4);
    let node_bytes = Tree::node_bytes(n_classes, n_nonzero);
    // A tree is copied as it is put together, and as it is cut back.
    let mut room = check_trees(settings.n_estimators + 2, 2 * n_leaves - 1, node_bytes);
    if settings.oob_score {
        let what = "a table of out-of-bag predictions";
        room = room.and(check_memory::<[f64; 2]>(what, &[n_rows, n_classes]));
    }
    room.map_err(|error| match n_present > n_rows / 10 {
        true => error.within(format_args!(
            "{n_present} classes in {n_rows} rows, which may be a target for a regressor"
        )),
        false => error,
    })
}

/// Refuses so many trees of this size.
pub(crate) fn check_trees(n_trees: usize, n_nodes: usize, node_bytes: usize) -> Result<()> {
    let dimensions = [n_trees, n_nodes, node_bytes];
    check_memory::<u8>("a set of trees (held at once × nodes × bytes)", &dimensions)
}

/// How many leaves a tree reaches before the limits stop it, if its classes do not stop it first.
fn leaves_allowed(settings: &Settings, n_rows: usize) -> usize {
    let limits = settings.limits(n_rows);
    let by_depth = if limits.min_decrease > 0.0 { 1 } else { 1 << limits.max_depth.min(30) };
    let least_split = limits.min_split.max(settings.min_samples_leaf.of(n_rows).saturating_mul(2));
    let by_rows = n_rows.div_ceil(least_split.max(2) - 1);
    settings.max_leaves.unwrap_or(usize::MAX).min(by_depth).min(by_rows)
}
