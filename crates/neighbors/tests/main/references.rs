use fitwright_neighbors::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
struct Stored {
    x: Vec<[f64; 3]>,
    queries: Vec<[f64; 3]>,
    values: Vec<f64>,
    classes: Vec<u8>,
    weights: Vec<f64>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    distance: Distance,
    weights: NeighborWeights,
    rows: Vec<[usize; 4]>,
    distances: Vec<[f64; 4]>,
    means: Vec<f64>,
    weighted_means: Vec<f64>,
    shares: Vec<[f64; 3]>,
}

#[track_caller]
fn assert_near(values: impl IntoIterator<Item = f64>, due: &[f64]) {
    let values = Vec::from_iter(values);
    assert_eq!(values.len(), due.len());
    assert!(
        values.iter().zip(due).all(|(a, b)| (a - b).abs() < 1e-12),
        "{values:?} is not {due:?}"
    );
}

#[test]
fn neighbours_and_predictions_match_scikit_learn() -> Result<()> {
    let Stored { x, queries, values, classes, weights, cases } =
        serde_json::from_str(include_str!("../data/scikit_learn.json")).unwrap();
    let (measured, labelled) = (Dataset::new(&x, &values)?, Dataset::new(&x, &classes)?);
    assert_eq!(cases.len(), 4);
    for case in cases {
        let regressor =
            KnnRegressor::new().n_neighbors(4).distance(case.distance).weights(case.weights);
        let model = regressor.fit(&measured)?;
        let found = model.neighbors(&queries)?;
        assert_eq!(found.rows.as_slice(), Some(case.rows.as_flattened()));
        assert_near(found.distances, case.distances.as_flattened());
        assert_near(model.predict(&queries)?, &case.means);
        let model = regressor.fit(&measured.clone().with_weights(&weights)?)?;
        assert_near(model.predict(&queries)?, &case.weighted_means);
        let classifier =
            KnnClassifier::new().n_neighbors(4).distance(case.distance).weights(case.weights);
        assert_near(
            classifier.fit(&labelled)?.predict_proba(&queries)?,
            case.shares.as_flattened(),
        );
    }
    Ok(())
}
