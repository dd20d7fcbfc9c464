use fitwright_core::{FromPart, Part, Registry};
use fitwright_metrics::prelude::*;
use fitwright_tree::Tree;
use fitwright_tree::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::common::{bits, column, mixed, step};

/// The model after a model file, and after JSON.
fn reloaded<M: Predict + FromPart + Serialize + DeserializeOwned>(model: &M) -> Result<[M; 2]> {
    let part = Part::from_bytes(&model.to_part()?.to_bytes()?)?;
    let json = serde_json::to_string(model).unwrap();
    Ok([M::from_part(&part, &Registry::new())?, serde_json::from_str(&json).unwrap()])
}

#[test]
fn saving_changes_no_bit() -> Result<()> {
    let second = |i: f64| if i % 5.0 == 0.0 { f64::NAN } else { 1.0 / (i + 3.0) };
    let x: Vec<[f64; 2]> = (0..200).map(f64::from).map(|i| [(i + 1.0) / 7.0, second(i)]).collect();
    let y: Vec<f64> = (0..200).map(|i| f64::from(i) / 3.0 + f64::from(i % 5 == 0) * 10.0).collect();
    let mut probes = x.clone();
    probes.extend(x.iter().flat_map(|row| [row.map(f64::next_up), row.map(f64::next_down)]));
    probes.extend(x.windows(2).map(|rows| [0, 1].map(|c| rows[0][c].midpoint(rows[1][c]))));
    let names = ["mass [kg], \"net\"", "größe:<5"];
    let data = Dataset::new(&x, y)?.with_names(names)?;
    let forest = ForestRegressor::new().n_estimators(5).oob_score(true).fit(&data)?;
    for loaded in reloaded(&forest)? {
        assert_eq!(bits(&loaded.predict(&probes)?), bits(&forest.predict(&probes)?));
        assert_eq!(loaded.schema().names().unwrap(), names);
        assert_eq!(loaded, forest);
    }
    let infinite = Dataset::new(column(200, |i| if i < 100.0 { 1.0 } else { f64::NAN }), step())?;
    for data in [data, infinite, mixed(300, 100, 0)?] {
        let tree = TreeRegressor::new().fit(&data)?;
        for loaded in reloaded(&tree)? {
            assert_eq!(bits(&loaded.predict(&data)?), bits(&tree.predict(&data)?));
            assert_eq!(loaded, tree);
        }
    }
    Ok(())
}

#[test]
fn registered_models_load_without_their_type() -> Result<()> {
    let registry = fitwright_tree::register::<String>(Registry::new());
    let (iris, cherries) = (fitwright_datasets::iris(), fitwright_datasets::cherry_trees());
    for estimator in [TreeClassifier::new().boxed(), ExtraTreesClassifier::new().boxed()] {
        let model = estimator.fit(&iris)?;
        let loaded = AnyClassifier::<String>::from_part(&model.to_part()?, &registry)?;
        assert_eq!(loaded.predict(&iris)?, model.predict(&iris)?);
    }
    for model in crate::common::regressors().map(|estimator| estimator.fit(&cherries).unwrap()) {
        let loaded = AnyRegressor::from_part(&model.to_part()?, &registry)?;
        assert_eq!(loaded.predict(&cherries)?, model.predict(&cherries)?);
    }
    Ok(())
}

#[test]
fn nodes_that_form_no_tree_are_refused() -> Result<()> {
    let data = Dataset::new(column(3, |i| i), [0.0, 5.0, 6.0])?;
    let saved = serde_json::to_value(TreeRegressor::new().fit(&data)?.tree()).unwrap();
    let load = |lefts: &[u32]| {
        let mut saved = saved.clone();
        saved["lefts"] = lefts.iter().flat_map(|left| left.to_le_bytes()).collect();
        serde_json::from_value::<Tree>(saved)
    };
    assert!(load(&[1, 0, 3, 0, 0]).is_ok());
    for lefts in
        [[1, 0, 1, 0, 0], [1, 0, 2, 0, 0], [1, 0, 4, 0, 0], [1, 3, 3, 0, 0], [1, 0, 0, 0, 0]]
    {
        assert!(load(&lefts).is_err(), "{lefts:?}");
    }
    assert!(load(&[]).is_err());
    Ok(())
}

#[test]
fn a_very_deep_tree_needs_no_deep_stack() -> Result<()> {
    let work = || {
        let data = Dataset::new(column(3000, |i| i), (0..3000).map(|i| i % 2).collect::<Vec<_>>())?;
        let model = TreeClassifier::new().fit(&data)?;
        assert_eq!((model.tree().n_leaves(), model.tree().depth()), (3000, 2999));
        assert_eq!(model.clone().score(&data, Accuracy)?, 1.0);
        assert_eq!(model.to_string().lines().count(), 5998);
        assert!(model.graphviz().len().min(format!("{model:?}").len()) > 5999);
        assert_eq!(reloaded(&model)?, [model.clone(), model]);
        assert_eq!(TreeClassifier::new().pruning_path(&data)?.n_leaves.last(), Some(&1));
        Ok(())
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(work)?.join().unwrap()
}
