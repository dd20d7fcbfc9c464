//! From the graph's inputs to a matrix of numbers and codes.

use std::collections::BTreeMap;

use fitwright_core::text::MISSING_TEXT;
use fitwright_core::view::{ModelRef, StepView};
use fitwright_core::{Levels, Result, Schema, ensure};

use crate::graph::{Attribute, Dimension, Element, Graph, Tensor, Value};
use crate::rows::Rows;

/// Declares the inputs and joins them. Markers act here, while new levels still have their names.
/// A string tensor has no null, so the usual spellings are missing unless they are levels.
pub(crate) fn read<'g>(graph: &'g Graph, model: ModelRef<'_>) -> Result<Rows<'g>> {
    let schema = model.schema();
    let markers = match model.steps().first().map(|step| step.view()) {
        Some(StepView::MarkMissing(markers)) => markers,
        _ => &[],
    };
    let n_columns = schema.n_columns();
    ensure!(n_columns > 0, Unsupported, "the model has no columns");
    let mut cells = if schema.names().is_none() && schema.categories().len() == 0 {
        graph.input("features", Element::Double, &[Dimension::rows(), Dimension::fixed(n_columns)])
    } else {
        by_column(graph, schema, markers)
    };
    for number in markers.iter().filter_map(|marker| marker.parse::<f64>().ok()) {
        // No code equals NaN.
        let marked = (0..n_columns).map(|at| schema.levels(at).map_or(number, |_| f64::NAN));
        cells = cells.equals(&marked.collect::<Vec<_>>()[..]).select(f64::NAN, cells);
    }
    Ok(Rows { cells, schema: schema.clone(), rounded_by: None, markers: Some(markers.to_vec()) })
}

fn by_column<'g>(graph: &'g Graph, schema: &Schema, markers: &[String]) -> Value<'g> {
    let declare = |column| {
        let is_text = matches!(schema.levels(column), Some(Levels::Text(_)));
        let element = if is_text { Element::String } else { Element::Double };
        graph.input(&schema.name(column), element, &[Dimension::rows()])
    };
    // The inputs take their names before anything else can.
    let inputs: Vec<Value<'g>> = (0..schema.n_columns()).map(declare).collect();
    let second_axis = graph.constant(Tensor::indices([1]));
    let columns = inputs.into_iter().enumerate().map(|(column, input)| {
        let values = schema.levels(column).map_or(input, |levels| codes(input, levels, markers));
        values.apply("Unsqueeze", [second_axis])
    });
    graph.side_by_side(&columns.collect::<Vec<_>>())
}

fn codes<'g>(input: Value<'g>, levels: &Levels, markers: &[String]) -> Value<'g> {
    let names = levels.names();
    let mut codes: BTreeMap<&str, f64> = MISSING_TEXT.map(|text| (text, f64::NAN)).into();
    codes.extend(names.iter().enumerate().map(|(code, name)| (name.as_str(), code as f64)));
    codes.extend(markers.iter().map(|marker| (marker.as_str(), f64::NAN)));
    let (keys, codes): (Attribute, Vec<f64>) = match levels {
        Levels::Text(_) => {
            (Attribute::strings("keys_strings", codes.keys()), codes.into_values().collect())
        }
        Levels::Numbers(_) => {
            // A numeric level has one name, and of the usual spellings only `NaN` is such a name.
            let number = |name: &str| name.parse().ok().filter(|n: &f64| n.to_string() == name);
            let pairs = codes.into_iter().filter_map(|(name, code)| Some((number(name)?, code)));
            let (numbers, codes): (Vec<f64>, Vec<f64>) = pairs.unzip();
            (Attribute::tensor("keys_tensor", Tensor::doubles(numbers)), codes)
        }
    };
    let values = Attribute::tensor("values_tensor", Tensor::doubles(codes));
    let unseen = Attribute::tensor("default_tensor", Tensor::doubles([(names.len() + 1) as f64]));
    input.graph().ml_node("LabelEncoder", input, [keys, values, unseen])
}
