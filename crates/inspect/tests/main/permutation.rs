//! Permutation importance.

use crate::common::*;

/// Shuffling a term of an exact additive model raises the squared error by twice its variance.
#[test]
fn importance_is_twice_the_variance_of_each_original_column_s_term() -> Result<()> {
    let data = additive(4000);
    let model = encoded_ols().fit(&data)?;
    let found = PermutationImportance::new(Mse).of(&model, &data)?;
    assert_eq!(found.names(), ["a", "b", "noise", "kind"]);
    for (mean, due) in found.means().into_iter().zip([18.0, 2.0, 0.0, 16.0 / 9.0]) {
        assert!((mean - due).abs() <= 0.08 * due + 1e-12, "{mean}, not {due}");
    }
    assert!((0.01..1.0).contains(&found.spreads()[0]));
    let ranked = Vec::from_iter(found.table().rows().iter().map(|row| row[0].clone()));
    assert_eq!((ranked[0].as_str(), ranked[3].as_str()), ("a", "noise"));

    let by_r2 = PermutationImportance::new(R2).of(&model, &data)?;
    let variance = ndarray::aview1(data.y()).var(0.0);
    assert_close(&[by_r2.means()[0] * variance], &found.means()[..1]);
    Ok(())
}

#[test]
fn weights_count_in_the_score_and_in_the_shuffle() -> Result<()> {
    let y = Vec::from_iter((0..3000).map(|row| [0.0, 1.0, 50.0][row % 3]));
    let weights = Vec::from_iter((0..3000).map(|row| [9.0, 1.0, 0.0][row % 3]));
    let data = Dataset::new(Vec::from_iter(y.iter().map(|&y| [y])), y)?.with_weights(weights)?;
    let found = PermutationImportance::new(Mse).of(&Ols::new().fit(&data)?, &data)?.means()[0];
    assert!((found - 2.0 * 0.1 * 0.9).abs() < 0.01, "{found}");
    Ok(())
}

#[test]
fn an_unused_column_loses_exactly_nothing() -> Result<()> {
    let data = penguins();
    let stump = TreeClassifier::new().max_depth(1).fit(&data)?;
    let found = PermutationImportance::new(BrierScore).of(&stump, &data)?;
    let used = stump.tree().root().split().unwrap().column;
    assert!(found.means().iter().enumerate().all(|(column, &m)| (m != 0.0) == (column == used)));
    Ok(())
}

#[test]
fn only_the_seed_changes_the_result() -> Result<()> {
    let [dense, sparse] = dense_and_sparse();
    let model = TreeRegressor::new().fit(&dense)?;
    let shuffles = PermutationImportance::new(Mae).repeats(3);
    let due = shuffles.of(&model, &dense)?;
    assert_eq!(due.losses()[0].len(), 3);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert_eq!(pool.install(|| shuffles.of(&model, &sparse))?, due);
    assert_ne!(shuffles.clone().seed(1).of(&model, &dense)?, due);
    assert_refused(shuffles.repeats(0).of(&model, &dense), "repeats");
    Ok(())
}
