//! The whole graph: inputs, the model and outputs.

use fitwright_core::Result;
use fitwright_core::view::ModelRef;

use crate::graph::{Dimension, Element, Graph, Tensor};
use crate::{inputs, models};

/// The file for a model.
pub(crate) fn encode(model: ModelRef<'_>) -> Result<Vec<u8>> {
    let graph = Graph::new();
    let outputs = models::outputs(model, &inputs::read(&graph, model)?)?;
    let classes = model.class_names();
    let shape = [Dimension::rows(), Dimension::fixed(classes.len())];
    if classes.is_empty() {
        let values = outputs.values.apply("Squeeze", [graph.constant(Tensor::indices([1]))]);
        graph.output("prediction", values, Element::Double, &shape[..1]);
    } else {
        let names = graph.constant(Tensor::strings(classes));
        let labels = names.apply("Gather", [outputs.ranking.largest_in_row()]);
        graph.output("label", labels, Element::String, &shape[..1]);
        graph.output("probabilities", outputs.values, Element::Double, &shape);
        graph.output("classes", names, Element::String, &shape[1..]);
    }
    graph.encode("kinds", inputs::kinds(model.schema()))
}
