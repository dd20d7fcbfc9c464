//! Neural networks.

use fitwright_core::Schema;
use fitwright_core::network::{Embedding, Network};

use crate::graph::{Element, Tensor, Value};
use crate::steps::entries;

/// A column for each score.
pub(super) fn scores<'g>(network: &Network, schema: &Schema, x: Value<'g>) -> Value<'g> {
    if network.embeddings.is_empty() {
        return x.repeat_for_rows(&network.base());
    }
    let embedded = network.embeddings.iter().map(|embedding| embed(embedding, schema, x));
    let mut values = x.graph().side_by_side(&embedded.collect::<Vec<_>>());
    for (depth, layer) in network.layers.iter().enumerate() {
        if depth > 0 {
            values = values * (values / (values * values + 1.0).map("Sqrt") + 1.0) * 0.5;
        }
        let weights = Tensor::doubles(layer.weights().iter().copied());
        let weights = x.graph().constant(weights.in_rows_of(layer.biases().len()));
        values = values.apply("MatMul", [weights]) + &layer.biases().to_vec()[..];
    }
    values * network.scale + &network.intercepts[..]
}

fn embed<'g>(embedding: &Embedding, schema: &Schema, x: Value<'g>) -> Value<'g> {
    let Embedding { column, knots, table, .. } = embedding;
    let table = || Tensor::doubles(table.iter().flatten().map(|&value| value.into()));
    let rows = |at: Value<'g>| at.look_up(table().in_rows_of(Embedding::WIDTH)).map("Flatten");
    if knots.is_empty() {
        return rows(entries(x, schema, *column, &[]));
    }
    // A cell's place among the knots is the sum of its shares of the stretches between them.
    let (cell, last) = (x.columns([*column]), knots.len() - 1);
    let place = if last == 0 {
        x.repeat_for_rows(&[0.0])
    } else {
        let widths: Vec<f64> = knots.windows(2).map(|pair| pair[1] - pair[0]).collect();
        ((cell - &knots[..last]) / &widths[..]).at_least(0.0).at_most(1.0).along_rows("ReduceSum")
    };
    let place = cell.map("IsNaN").select(knots.len() as f64, place);
    let (below, above) = (place.map("Floor"), place.map("Neg").map("Floor").map("Neg"));
    let (low, high) = (rows(below.cast(Element::Index)), rows(above.cast(Element::Index)));
    low + (high - low) * (place - below)
}
