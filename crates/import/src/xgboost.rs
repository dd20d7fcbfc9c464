//! XGBoost's model schema, which JSON and UBJSON share.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use fitwright_core::text::strict_json;
use fitwright_core::{Error, ErrorKind, Levels, Link, Result, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::booster::{Booster, Category, RawNode, RawSplit, RawTree, Test};
use crate::ubjson;

#[derive(Deserialize)]
struct File {
    learner: Option<Learner>,
    /// LightGBM's `dump_model` has this.
    tree_info: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Learner {
    #[serde(default)]
    attributes: Attributes,
    #[serde(default)]
    feature_names: Vec<String>,
    #[serde(default)]
    feature_types: Vec<String>,
    gradient_booster: GradientBooster,
    learner_model_param: Shape,
    objective: Objective,
}

#[derive(Default, Deserialize)]
struct Attributes {
    best_iteration: Option<String>,
    scikit_learn: Option<IgnoredAny>,
}

/// XGBoost writes its parameters as text.
#[derive(Deserialize)]
struct Shape {
    base_score: String,
    num_class: String,
    num_feature: String,
    num_target: Option<String>,
}

#[derive(Deserialize)]
struct Objective {
    name: String,
}

#[derive(Deserialize)]
struct GradientBooster {
    name: String,
    model: Option<Trees>,
    /// DART holds a plain booster, and a weight for each tree.
    gbtree: Option<Box<GradientBooster>>,
    weight_drop: Option<Vec<f32>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Trees {
    trees: Vec<Nodes>,
    /// The output that each tree feeds.
    tree_info: Vec<usize>,
    gbtree_model_param: TreeCounts,
    cats: Encodings,
}

#[derive(Default, Deserialize)]
struct TreeCounts {
    num_parallel_tree: Option<String>,
}

#[derive(Default, Deserialize)]
struct Encodings {
    enc: Vec<Encoding>,
}

/// The levels of one column: integers, or with `offsets` the bytes of texts end to end.
#[derive(Deserialize)]
struct Encoding {
    offsets: Option<Vec<usize>>,
    values: Vec<f64>,
}

/// One tree, as a list for each field of its nodes.
#[derive(Deserialize)]
struct Nodes {
    left_children: Vec<i32>,
    right_children: Vec<i32>,
    split_indices: Vec<u32>,
    /// A threshold, or a leaf's value. Some versions write NaN for a category.
    split_conditions: Vec<Option<f32>>,
    default_left: Vec<Flag>,
    loss_changes: Vec<Option<f32>>,
    sum_hessian: Vec<f32>,
    #[serde(default)]
    categories: Vec<u32>,
    #[serde(default)]
    categories_nodes: Vec<usize>,
    #[serde(default)]
    categories_segments: Vec<usize>,
    #[serde(default)]
    categories_sizes: Vec<usize>,
    tree_param: LeafSize,
}

#[derive(Deserialize)]
struct LeafSize {
    size_leaf_vector: String,
}

/// Versions before 1.6 write booleans.
#[derive(Deserialize)]
#[serde(untagged)]
enum Flag {
    Number(u8),
    Boolean(bool),
}

pub(crate) fn from_json(bytes: &[u8]) -> Result<Booster> {
    // This is infinite in single precision.
    booster(serde_json::from_slice(&strict_json(bytes, Some("1e99"))).map_err(damaged)?)
}

pub(crate) fn from_ubjson(bytes: &[u8]) -> Result<Booster> {
    booster(ubjson::from_slice(bytes).map_err(damaged)?)
}

fn damaged(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::wrap(ErrorKind::Format, error).within("this is no whole XGBoost model")
}

fn number<T: FromStr>(key: &str, text: &str) -> Result<T> {
    text.trim()
        .parse()
        .map_err(|_| Error::new(ErrorKind::Format, format!("`{key}` is not a number")))
}

fn booster(file: File) -> Result<Booster> {
    let learner = match file {
        File { learner: Some(learner), .. } => learner,
        File { tree_info: Some(_), .. } => {
            bail!(Unsupported, "this is LightGBM's `dump_model`; write the model with `save_model`")
        }
        _ => bail!(Format, "this is not an XGBoost model: it has no `learner`"),
    };
    let (shape, name) = (learner.learner_model_param, learner.objective.name);
    let (link, n_classes) = objective(&name, number("num_class", &shape.num_class)?)?;
    let n_targets: usize = number("num_target", shape.num_target.as_deref().unwrap_or("1"))?;
    ensure!(
        n_targets == 1,
        Unsupported,
        "a model of {n_targets} targets (`num_target`) is not covered"
    );
    let n_outputs = if link == Link::Softmax { n_classes } else { 1 };

    let outer = learner.gradient_booster;
    let model = match (&*outer.name, outer.model, outer.gbtree.and_then(|inner| inner.model)) {
        ("gbtree", Some(model), _) | ("dart", _, Some(model)) => model,
        (name, ..) => bail!(Unsupported, "XGBoost's booster `{name}` is not covered"),
    };
    let n_trees = model.trees.len();
    let factors = outer.weight_drop.unwrap_or_else(|| vec![1.0; n_trees]);
    let mut trees = Vec::with_capacity(n_trees);
    for (position, ((nodes, &output), &factor)) in
        model.trees.into_iter().zip(&model.tree_info).zip(&factors).enumerate()
    {
        let nodes =
            nodes.into_raw().map_err(|error| error.within(format_args!("tree {position}")))?;
        trees.push(RawTree { nodes, output, factor: factor.into() });
    }
    let is_whole = [model.tree_info.len(), factors.len()] == [n_trees; 2] && n_trees >= n_outputs;
    ensure!(is_whole, Format, "the XGBoost model lacks trees: it has {n_trees}");
    // After early stopping, the scikit-learn estimators predict from the best round, and a plain
    // `Booster` from the last.
    if let Attributes { best_iteration: Some(best), scikit_learn: Some(_) } = &learner.attributes {
        let parallel = model.gbtree_model_param.num_parallel_tree.as_deref().unwrap_or("1");
        let per_round = n_outputs.saturating_mul(number("num_parallel_tree", parallel)?);
        trees.truncate(
            number::<usize>("best_iteration", best)?.saturating_add(1).saturating_mul(per_round),
        );
    }
    Ok(Booster {
        origin: format!("XGBoost {name}"),
        n_columns: number("num_feature", &shape.num_feature)?,
        names: Some(learner.feature_names).filter(|names| !names.is_empty()),
        categories: categories(&learner.feature_types, model.cats.enc)?,
        unplaced_levels: 0,
        n_classes,
        link,
        base: base_scores(&shape.base_score, link, n_outputs)?,
        trees,
        zero_as_missing: None,
    })
}

/// The link, and the number of classes.
fn objective(name: &str, num_class: usize) -> Result<(Link, usize)> {
    Ok(match name {
        "multi:softprob" | "multi:softmax" if num_class >= 2 => (Link::Softmax, num_class),
        _ if num_class >= 2 => bail!(
            Unsupported,
            "XGBoost's objective `{name}` is not covered for {num_class} classes"
        ),
        "reg:squarederror"
        | "reg:linear"
        | "reg:squaredlogerror"
        | "reg:pseudohubererror"
        | "reg:absoluteerror"
        | "reg:quantileerror"
        | "binary:logitraw" => (Link::Identity, 0),
        "count:poisson" | "reg:gamma" | "reg:tweedie" => (Link::Log, 0),
        "reg:logistic" => (Link::Logit, 0),
        "binary:logistic" => (Link::Logit, 2),
        _ => bail!(Unsupported, "XGBoost's objective `{name}` is not covered"),
    })
}

/// `base_score` is a number or a list in brackets. It is a prediction, except under the softmax.
fn base_scores(text: &str, link: Link, n_outputs: usize) -> Result<Vec<f64>> {
    let score = |text| {
        let given = f64::from(number::<f32>("base_score", text)?);
        Ok(if link == Link::Softmax { given } else { link.score_of(given) })
    };
    let scores: Vec<f64> =
        text.trim_matches(['[', ']']).split(',').map(score).collect::<Result<_>>()?;
    ensure!(
        [1, n_outputs].contains(&scores.len()),
        Format,
        "`base_score` does not suit {n_outputs} outputs"
    );
    Ok(scores.repeat(n_outputs / scores.len()))
}

/// XGBoost 3.2 counts the characters of pandas' levels where it should count bytes. That shifts and
/// cuts the names after one that is not ASCII, in a way that cannot always be seen.
fn categories(types: &[String], encodings: Vec<Encoding>) -> Result<BTreeMap<usize, Category>> {
    let declared = (0..types.len()).filter(|&column| types[column] == "c");
    let mut categories: BTreeMap<_, _> =
        declared.map(|column| (column, Category::Codes(BTreeSet::new()))).collect();
    for (column, Encoding { offsets, values }) in encodings.into_iter().enumerate() {
        let category = match offsets {
            None if !values.is_empty() => Category::Named(Levels::Numbers(values.into())),
            Some(offsets) if offsets.len() > 1 => {
                let bytes: Vec<u8> = values.iter().map(|&byte| byte as i16 as u8).collect();
                let name = |ends: &[usize]| str::from_utf8(bytes.get(ends[0]..ends[1])?).ok();
                match offsets.windows(2).map(name).collect::<Option<Vec<_>>>() {
                    _ if !bytes.is_ascii() => {
                        Category::Lost("XGBoost may garble names that are not ASCII")
                    }
                    Some(names) => Category::Named(Levels::text(names)),
                    None => bail!(Format, "the levels of column {column} are damaged"),
                }
            }
            _ => continue,
        };
        categories.insert(column, category);
    }
    Ok(categories)
}

impl Nodes {
    fn into_raw(self) -> Result<Vec<RawNode>> {
        let leaf_size: usize = number("size_leaf_vector", &self.tree_param.size_leaf_vector)?;
        ensure!(leaf_size <= 1, Unsupported, "XGBoost's `multi_output_tree` is not covered");
        let n_nodes = self.left_children.len();
        let lengths = [
            self.right_children.len(),
            self.split_indices.len(),
            self.split_conditions.len(),
            self.default_left.len(),
            self.loss_changes.len(),
            self.sum_hessian.len(),
        ];
        ensure!(lengths == [n_nodes; 6], Format, "its lists differ in length");
        let mut sets = self.level_sets()?;
        let node = |at: usize| {
            let condition = self.split_conditions[at].unwrap_or(f32::NAN);
            let [left, right] = [self.left_children[at], self.right_children[at]]
                .map(|child| usize::try_from(child).unwrap_or(usize::MAX));
            let missing_left =
                matches!(self.default_left[at], Flag::Number(1..) | Flag::Boolean(true));
            let (column, gain) =
                (self.split_indices[at] as usize, self.loss_changes[at].map_or(0.0, f64::from));
            let split = (self.left_children[at] != -1).then(|| match sets.remove(&at) {
                // XGBoost sends the listed levels right.
                Some(set) => RawSplit {
                    column,
                    test: Test::OneOf(set),
                    missing_left: !missing_left,
                    saw_missing: false,
                    gain,
                    children: [right, left],
                },
                None => RawSplit {
                    column,
                    test: Test::AtMost(last_below(condition)),
                    missing_left,
                    // With histograms, that side is tried only where values are missing.
                    saw_missing: missing_left,
                    gain,
                    children: [left, right],
                },
            });
            RawNode { value: condition.into(), weight: self.sum_hessian[at].into(), rows: 0, split }
        };
        Ok((0..n_nodes).map(node).collect())
    }

    /// The listed codes of each category split, by node.
    fn level_sets(&self) -> Result<BTreeMap<usize, Vec<u32>>> {
        let (mut sets, mut end) = (BTreeMap::new(), 0);
        for (at, &node) in self.categories_nodes.iter().enumerate() {
            let range = self.categories_segments.get(at).zip(self.categories_sizes.get(at));
            let range = range.map(|(&start, &size)| start..start.saturating_add(size));
            // Sets that overlapped could take memory out of all proportion to the file.
            let Some(range) =
                range.filter(|range| end <= range.start && range.end <= self.categories.len())
            else {
                bail!(Format, "node {node} has no set of levels of its own");
            };
            end = range.end;
            sets.insert(node, self.categories[range].to_vec());
        }
        Ok(sets)
    }
}

/// The greatest double that is below `threshold` once it is rounded to single precision. XGBoost
/// tests that `x as f32 < threshold`, which is then `x <= last_below(threshold)`.
fn last_below(threshold: f32) -> f64 {
    let halfway = f64::from(threshold.next_down()).midpoint(threshold.into());
    if (halfway as f32) < threshold { halfway } else { halfway.next_down() }
}
