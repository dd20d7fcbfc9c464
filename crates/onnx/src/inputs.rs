//! From the graph's inputs to a matrix of numbers and codes.

use std::collections::BTreeMap;
use std::sync::Arc;

use fitwright_cells::{Level, LevelReader, Mark, Markers};
use fitwright_core::text::MISSING_TEXT;
use fitwright_core::view::{ModelRef, StepView};
use fitwright_core::{FeatureKind, InputColumn, Levels, Result, Schema, ensure};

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
    let mut cells = if is_matrix(schema) {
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

/// Whether the columns are one input.
fn is_matrix(schema: &Schema) -> bool {
    schema.names().is_none() && schema.categories().len() == 0
}

/// What each input holds, so that a caller can convert text without knowing the model.
pub(crate) fn kinds(schema: &Schema) -> String {
    let kind = |column| match (schema.levels(column), schema.kind(column)) {
        (Some(Levels::Text(_)), _) => "text",
        (_, FeatureKind::Boolean) => "boolean",
        (_, FeatureKind::Date) => "date",
        (_, FeatureKind::Time) => "time",
        _ if schema.input(column).is_some_and(|input| input.notation.decimal == Some(',')) => {
            "decimal_comma"
        }
        _ => "number",
    };
    match is_matrix(schema) {
        true => "matrix".to_owned(),
        false => Vec::from_iter((0..schema.n_columns()).map(kind)).join(","),
    }
}

/// Makes missing the numbers that the training table's column used for that.
fn without_markers<'g>(values: Value<'g>, input: &InputColumn) -> Value<'g> {
    let markers = Markers::new(&input.notation.missing, input.notation.decimal.and_then(Mark::of));
    let kind = if input.kind.has_levels() { FeatureKind::Number } else { input.kind };
    markers
        .values(kind)
        .fold(values, |values, marker| values.equals(marker).select(f64::NAN, values))
}

/// The other spellings that a model reads as a level, or as missing. A graph can only look text up
/// whole, so the usual variants of each level are put to the model's own reader.
fn respellings(levels: &Arc<[String]>, input: Option<&InputColumn>) -> Vec<(String, f64)> {
    let variants = |text: &String| {
        let (lower, digits) = (text.to_lowercase(), text.trim_start_matches('0'));
        let capital = |word: &str| {
            let mut letters = word.chars();
            letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
        };
        let title: String =
            lower.split_inclusive(' ').map(capital).collect::<Vec<String>>().concat();
        let whole = text.strip_suffix(".0").unwrap_or(text).to_owned();
        [
            text.clone(),
            text.to_uppercase(),
            capital(&lower),
            title,
            lower,
            digits.to_owned(),
            format!("{digits}.0"),
            format!("{text}.0"),
            whole,
        ]
    };
    let recorded =
        input.into_iter().flat_map(|i| i.notation.spellings.iter().chain(&i.notation.missing));
    let reader = LevelReader::new(levels, input);
    let read = |text: String| match reader.read(&text, false) {
        Level::Known(code) => Some((text, code.into())),
        Level::Missing => Some((text, f64::NAN)),
        Level::Unseen(_) => None,
    };
    levels.iter().chain(recorded).flat_map(variants).filter_map(read).collect()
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
        let (levels, record) =
            (schema.levels(column), schema.input(column).map(|record| &**record));
        let is_text = matches!(levels, Some(Levels::Text(_)));
        let input =
            record.filter(|_| !is_text).map_or(input, |record| without_markers(input, record));
        let values = levels.map_or(input, |levels| codes(input, levels, record, markers));
        values.apply("Unsqueeze", [second_axis])
    });
    graph.side_by_side(&columns.collect::<Vec<_>>())
}

fn codes<'g>(
    input: Value<'g>,
    levels: &Levels,
    record: Option<&InputColumn>,
    markers: &[String],
) -> Value<'g> {
    let names = levels.names();
    let others = match levels {
        Levels::Text(levels) => respellings(levels, record),
        Levels::Numbers(_) => Vec::new(),
    };
    let mut codes = BTreeMap::from_iter(others.iter().map(|(text, code)| (text.as_str(), *code)));
    codes.extend(MISSING_TEXT.map(|text| (text, f64::NAN)));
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
