use std::collections::HashSet;

use fitwright_core::PipelineModel;
use fitwright_onnx::ToOnnx;
use fitwright_preprocess::MissingMarkers;
use fitwright_preprocess::prelude::*;
use fitwright_tree::prelude::*;

use crate::file::{Named, graph_of};
use crate::{heights, orchard};

fn names(values: &[Named]) -> Vec<&str> {
    values.iter().map(|value| value.name.as_str()).collect()
}

#[test]
fn named_columns_are_inputs_and_bare_numbers_one_matrix() -> Result<()> {
    let graph = graph_of(&TreeRegressor::new().fit(&heights()?)?)?;
    assert_eq!(names(&graph.inputs), ["girth", "species", "plot"]);
    assert_eq!(names(&graph.outputs), ["prediction"]);
    let bare = Dataset::new([[0.0, 1.0], [1.0, 0.0]], [0.0, 1.0])?;
    assert_eq!(names(&graph_of(&TreeRegressor::new().fit(&bare)?)?.inputs), ["features"]);
    Ok(())
}

#[test]
fn classes_of_any_type_are_exported_by_name() -> Result<()> {
    #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
    enum Health {
        Sound,
        Rotten,
    }
    let labels = [Health::Rotten, Health::Sound, Health::Sound, Health::Rotten];
    let graph = graph_of(&TreeClassifier::new().fit(&Dataset::new(orchard()?, labels)?)?)?;
    assert_eq!(names(&graph.outputs), ["label", "probabilities", "classes"]);
    assert!(graph.constants.iter().any(|constant| constant.strings == ["Sound", "Rotten"]));
    Ok(())
}

#[test]
fn each_value_is_defined_once_and_before_its_use_whatever_the_columns_are_called() -> Result<()> {
    let data = heights()?.with_names(["prediction", "constant_3", ""])?;
    let steps = OneHot::new().drop_first(true).then(Imputer::mean()).then(Polynomial::new(2));
    let graph = graph_of(&steps.then(TreeRegressor::new()).fit(&data)?)?;
    assert_eq!(names(&graph.inputs), ["prediction", "constant_3", "_"]);
    assert_eq!(names(&graph.outputs), ["prediction_"]);
    let mut defined: HashSet<&str> = names(&graph.inputs).into_iter().collect();
    assert!(graph.constants.iter().all(|constant| defined.insert(&constant.name)));
    for node in &graph.nodes {
        assert!(node.inputs.iter().all(|input| defined.contains(input.as_str())));
        assert!(defined.insert(&node.output));
    }
    Ok(())
}

#[test]
fn a_threshold_parts_neighbouring_seconds() -> Result<()> {
    let data = Dataset::new([[1_700_000_001.0], [1_700_000_002.0]], [3.0, 5.0])?;
    let graph = graph_of(&TreeRegressor::new().fit(&data)?)?;
    assert_eq!(graph.attribute("nodes_splits").tensor.doubles, [1_700_000_001.5]);
    let leaf = |side: &str| graph.attribute(side).ints[0] as usize;
    let weights = &graph.attribute("leaf_weights").tensor.doubles;
    assert_eq!(
        [weights[leaf("nodes_truenodeids")], weights[leaf("nodes_falsenodeids")]],
        [3.0, 5.0]
    );
    Ok(())
}

#[test]
fn markers_are_missing_and_usual_spellings_only_if_they_are_not_levels() -> Result<()> {
    let data = heights()?.with_levels("species", ["NA", "EU"])?;
    let markers = MissingMarkers::new(data.schema().clone(), ["EU", "unknown"]);
    let graph = graph_of(&PipelineModel::new(markers, TreeRegressor::new().fit(&data)?))?;
    let code = |text: &str| {
        let at = graph.attribute("keys_strings").strings.iter().position(|key| key == text);
        graph.attribute("values_tensor").tensor.doubles[at.unwrap()]
    };
    assert_eq!(code("NA"), 0.0);
    assert!(["", "nan", "EU", "unknown"].map(code).iter().all(|code| code.is_nan()));
    Ok(())
}

#[test]
fn a_boxed_model_saves_the_same_bytes() -> Result<()> {
    let model = OneHot::new().then(ForestRegressor::new().n_estimators(3)).fit(&heights()?)?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model.onnx");
    AnyModel::new(model.clone()).save_onnx(&path)?;
    assert_eq!(std::fs::read(path)?, model.to_onnx()?);
    Ok(())
}
