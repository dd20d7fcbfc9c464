//! The whole graph: inputs, steps, the model and outputs.

use std::any::Any;

use fitwright_core::select::SearchResults;
use fitwright_core::{Part, Predict, Result, Schema, bail};
use fitwright_preprocess::{MissingMarkers, TargetFunction};

use crate::graph::{Attribute, Dimension, Element, Graph, Tensor};
use crate::rows::Rows;
use crate::{functions, inputs, models, reload, steps};

/// The file for a saved model with these classes, of which a regressor has none.
pub(crate) fn encode(part: &Part, classes: &[String]) -> Result<Vec<u8>> {
    let graph = Graph::new();
    match classes {
        [] => regressor(&graph, part)?,
        _ => classifier(&graph, part, classes)?,
    }
    graph.encode()
}

fn regressor(graph: &Graph, part: &Part) -> Result<()> {
    let model = reload::regressor(part)?;
    let mut stages = model.stages();
    let n_targets = stages.iter().rev().take_while(|stage| stage.is::<TargetFunction>()).count();
    let targets = stages.split_off(stages.len() - n_targets);
    let (rows, last) = prepare(graph, model.schema(), stages)?;
    let mut values = models::regressor(last, &rows)?;
    for target in targets {
        let function = target.downcast_ref().and_then(TargetFunction::function);
        values = functions::inverse(function, values)?;
    }
    let values = values.apply("Squeeze", [graph.constant(Tensor::indices([1]))]);
    graph.output("prediction", values, Element::Double, &[Dimension::rows()]);
    Ok(())
}

fn classifier(graph: &Graph, part: &Part, classes: &[String]) -> Result<()> {
    let model = reload::classifier(part)?;
    let (rows, last) = prepare(graph, model.schema(), model.stages())?;
    let by_class = models::classifier(last, &rows)?;
    // The first class wins a tie, here as in the model.
    let along_rows = [Attribute::int("axis", 1), Attribute::int("keepdims", 0)];
    let codes = graph.node("ArgMax", &[by_class.ranking], along_rows);
    let names = graph.constant(Tensor::strings(classes));
    let shape = [Dimension::rows(), Dimension::fixed(classes.len())];
    graph.output("label", names.apply("Gather", [codes]), Element::String, &shape[..1]);
    graph.output("probabilities", by_class.probabilities, Element::Double, &shape);
    graph.output("classes", names, Element::String, &shape[1..]);
    Ok(())
}

/// Reads the inputs and applies all stages but the last, which it returns with its rows.
fn prepare<'g, 'm>(
    graph: &'g Graph,
    schema: &Schema,
    mut stages: Vec<&'m dyn Any>,
) -> Result<(Rows<'g>, &'m dyn Any)> {
    stages.retain(|&stage| !is_record(stage));
    let Some((&last, before)) = stages.split_last() else { bail!(Format, "the model is empty") };
    let markers = before.first().and_then(|stage| stage.downcast_ref::<MissingMarkers>());
    let rows = inputs::read(graph, schema, markers)?;
    Ok((steps::apply_all(&before[usize::from(markers.is_some())..], rows)?, last))
}

/// Whether a stage only tells how the model after it was chosen.
fn is_record(stage: &dyn Any) -> bool {
    #[cfg(feature = "linear")]
    if stage.is::<fitwright_linear::LinearCvModel>() {
        return true;
    }
    #[cfg(feature = "logistic")]
    if stage.is::<fitwright_logistic::LogisticCvModel<String>>() {
        return true;
    }
    stage.is::<SearchResults>()
}
