//! A booster as either parser leaves it, unchecked, and the model that is built from it.

use std::collections::{BTreeMap, BTreeSet};

use fitwright_core::trees::{Combine, Ensemble, Leaf, Rule, Split, Tree};
use fitwright_core::{
    AnyModel, Classification, Levels, Link, PipelineModel, Predict, Regression, Result, Schema,
    Signature, Task, bail, ensure,
};

use crate::{Import, Imported, ImportedModel, ZeroAsMissing};

/// A file can claim any number of columns in a few bytes, and tools allocate by that number.
const MOST_COLUMNS: usize = 1 << 26;

pub(crate) struct Booster {
    /// The library and its objective, as in `LightGBM binary`.
    pub(crate) origin: String,
    pub(crate) n_columns: usize,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) categories: BTreeMap<usize, Category>,
    /// How many columns had named levels in training, if the file does not say which they were.
    pub(crate) unplaced_levels: usize,
    /// 0 for a regressor.
    pub(crate) n_classes: usize,
    pub(crate) link: Link,
    /// The score of each output before any tree.
    pub(crate) base: Vec<f64>,
    pub(crate) trees: Vec<RawTree>,
    /// Whether numbers this near to 0 count as missing.
    pub(crate) zero_as_missing: Option<f64>,
}

/// What a file says of the levels of a category.
pub(crate) enum Category {
    /// The level of each code.
    Named(Levels),
    /// Rows hold the codes themselves, of which these are known.
    Codes(BTreeSet<u32>),
    /// There were names, but the file has lost them for this reason.
    Lost(&'static str),
}

pub(crate) struct RawTree {
    /// The root is first. Nodes that it does not lead to are ignored.
    pub(crate) nodes: Vec<RawNode>,
    pub(crate) output: usize,
    /// What the leaves are multiplied by.
    pub(crate) factor: f64,
}

pub(crate) struct RawNode {
    /// It is read only for a leaf.
    pub(crate) value: f64,
    /// What the library weighs the node by in its own SHAP values.
    pub(crate) weight: f64,
    pub(crate) rows: usize,
    pub(crate) split: Option<RawSplit>,
}

pub(crate) struct RawSplit {
    pub(crate) column: usize,
    pub(crate) test: Test,
    pub(crate) missing_left: bool,
    /// Whether the split shows that its column had missing values in training.
    pub(crate) saw_missing: bool,
    pub(crate) gain: f64,
    pub(crate) children: [usize; 2],
}

/// Which values go left.
pub(crate) enum Test {
    AtMost(f64),
    OneOf(Vec<u32>),
}

/// How the file's codes relate to the schema's levels.
#[derive(Default)]
struct KnownCodes {
    /// For each category whose rows hold codes, those codes in ascending order.
    known: BTreeMap<usize, Vec<u32>>,
    /// The columns whose levels the user gave. Only those may be split as numbers, which takes a
    /// list of levels for each split.
    given: BTreeSet<usize>,
}

impl Booster {
    pub(crate) fn into_model(mut self, settings: &Import) -> Result<Imported> {
        let (schema, codes) = self.schema(settings)?;
        // A softmax of two scores is the logistic function of their difference.
        if let (Link::Softmax, &[first, second]) = (self.link, &self.base[..]) {
            (self.link, self.base) = (Link::Logit, vec![second - first]);
            for tree in &mut self.trees {
                tree.factor *= if tree.output == 0 { -1.0 } else { 1.0 };
                tree.output = tree.output.saturating_sub(1);
            }
        }
        let is_finite = self.base.iter().all(|score| score.is_finite());
        ensure!(is_finite, Format, "the base score is out of its objective's range");
        let splits = self.trees.iter().flat_map(|tree| &tree.nodes).flat_map(|node| &node.split);
        let incomplete: BTreeSet<_> =
            splits.filter(|split| split.saw_missing).map(|split| split.column).collect();
        let mut ensemble = Ensemble::new(self.n_columns, Combine::Sum, self.base.clone());
        for (position, raw) in std::mem::take(&mut self.trees).into_iter().enumerate() {
            let added = raw.build(&schema, &codes).and_then(|tree| ensemble.push(tree, raw.output));
            added.map_err(|error| error.within(format_args!("tree {position}")))?;
        }
        if self.n_classes == 0 {
            ensure!(
                settings.classes.is_none(),
                Setting("classes"),
                "the model is a regressor, and has no classes"
            );
            return self
                .finish(Signature { schema, task: Regression }, ensemble, incomplete)
                .map(Imported::Regressor);
        }
        let numbered = || (0..self.n_classes).map(|class| class.to_string()).collect();
        let classes: Vec<String> = settings.classes.clone().unwrap_or_else(numbered);
        let (given, due) = (classes.len(), self.n_classes);
        ensure!(
            given == due,
            Setting("classes"),
            "the model has {due} classes, but {given} were named"
        );
        let task = Classification::new(classes)?;
        self.finish(Signature { schema, task }, ensemble, incomplete).map(Imported::Classifier)
    }

    fn finish<T: Task>(
        self,
        signature: Signature<T>,
        ensemble: Ensemble,
        incomplete: BTreeSet<usize>,
    ) -> Result<AnyModel<T>>
    where
        ImportedModel<T>: Predict<Task = T>,
    {
        let model = ImportedModel::new(
            signature,
            ensemble,
            self.link,
            self.origin,
            Vec::from_iter(incomplete),
        )?;
        Ok(match self.zero_as_missing {
            Some(tolerance) => {
                let step = ZeroAsMissing::new(model.schema().clone(), tolerance);
                AnyModel::new(PipelineModel::new(step, model))
            }
            None => AnyModel::new(model),
        })
    }

    fn schema(&mut self, settings: &Import) -> Result<(Schema, KnownCodes)> {
        let n_columns = self.n_columns;
        ensure!(
            (1..=MOST_COLUMNS).contains(&n_columns),
            Format,
            "the model claims {n_columns} columns"
        );
        let mut schema = Schema::new(n_columns);
        if let Some(names) = settings.names.as_ref().or(self.names.as_ref()) {
            schema = schema.with_names(names)?;
        }
        ensure!(
            settings.levels.len() >= self.unplaced_levels,
            Unsupported,
            "the file lists the levels of {} pandas categories, but not which columns they are, as \
             happens with ordered ones; give `levels` for each",
            self.unplaced_levels
        );
        let mut codes = KnownCodes::default();
        for (column, levels) in &settings.levels {
            let column = schema.position(column.clone())?;
            self.categories.insert(column, Category::Named(Levels::text(levels)));
            codes.given.insert(column);
        }
        for split in self.trees.iter().flat_map(|tree| &tree.nodes).flat_map(|node| &node.split) {
            if let Test::OneOf(listed) = &split.test
                && let Category::Codes(known) =
                    self.categories.entry(split.column).or_insert(Category::Codes(BTreeSet::new()))
            {
                known.extend(listed);
            }
        }
        for (column, category) in std::mem::take(&mut self.categories) {
            let levels = match category {
                Category::Named(levels) => levels,
                Category::Codes(known) => {
                    let numbers = known.iter().map(|&code| f64::from(code)).collect();
                    codes.known.insert(column, known.into_iter().collect());
                    Levels::Numbers(numbers)
                }
                Category::Lost(reason) => bail!(
                    Unsupported,
                    "the levels of {} are lost, since {reason}; give them as `levels`",
                    schema.describe(column)
                ),
            };
            schema = schema.with_levels(column, levels)?;
        }
        Ok((schema, codes))
    }
}

impl RawTree {
    fn build(&self, schema: &Schema, codes: &KnownCodes) -> Result<Tree> {
        let mut is_taken = vec![false; self.nodes.len()];
        let mut take = |position: usize| {
            let is_free =
                is_taken.get_mut(position).is_some_and(|taken| !std::mem::replace(taken, true));
            ensure!(is_free, Format, "node {position} is absent, or has two parents");
            let node = &self.nodes[position];
            let value = if node.split.is_some() { 0.0 } else { node.value * self.factor };
            let is_sound = value.is_finite() && (0.0..f64::INFINITY).contains(&node.weight);
            ensure!(is_sound, Format, "node {position} has an impossible value or weight");
            Ok((node, [value]))
        };
        fn leaf<'a>((node, value): &'a (&RawNode, [f64; 1])) -> Leaf<'a> {
            Leaf { value, weight: node.weight, rows: node.rows }
        }
        let root = take(0)?;
        let (mut tree, mut waiting) = (Tree::new(leaf(&root)), vec![(0, root.0)]);
        while let Some((position, node)) = waiting.pop() {
            let Some(raw) = &node.split else { continue };
            let (test, is_swapped) = raw.on_levels(schema, codes)?;
            let rule = match &test {
                Test::AtMost(threshold) => Rule::AtMost(*threshold),
                Test::OneOf(levels) => Rule::OneOf(levels),
            };
            let [left, right] =
                [is_swapped, !is_swapped].map(|side| raw.children[usize::from(side)]);
            let (left, right) = (take(left)?, take(right)?);
            let gain = if raw.gain.is_finite() { raw.gain.max(0.0) } else { 0.0 };
            let split = Split {
                column: raw.column,
                rule,
                missing_left: raw.missing_left != is_swapped,
                gain,
            };
            let places = tree.split(position, split, [leaf(&left), leaf(&right)])?;
            waiting.extend([(places[1], right.0), (places[0], left.0)]);
        }
        // A split's own value is the weighted mean of its children's, as in a fitted tree.
        for position in (0..tree.n_nodes()).rev() {
            let Some([left, right]) = tree.at(position).children() else { continue };
            let total = left.weight() + right.weight();
            let share = if total > 0.0 { left.weight() / total } else { 0.5 };
            let mean = share * left.value_at(0) + (1.0 - share) * right.value_at(0);
            tree.set_value(position, mean);
        }
        tree.shrink_to_fit();
        Ok(tree)
    }
}

impl RawSplit {
    /// The test on positions among the schema's levels, and whether the children change places.
    fn on_levels(&self, schema: &Schema, codes: &KnownCodes) -> Result<(Test, bool)> {
        let (column, known) = (self.column, codes.known.get(&self.column));
        Ok(match (&self.test, schema.levels(column)) {
            (Test::AtMost(threshold), None) => (Test::AtMost(*threshold), false),
            (Test::OneOf(listed), Some(levels)) => {
                let position = |code: &u32| match known {
                    Some(known) => known.binary_search(code).ok().map(|at| at as u32),
                    None => Some(*code).filter(|&code| (code as usize) < levels.len()),
                };
                let Some(mut listed) = listed.iter().map(position).collect::<Option<Vec<_>>>()
                else {
                    bail!(
                        Format,
                        "a split needs more than the {} levels of {}",
                        levels.len(),
                        schema.describe(column)
                    );
                };
                listed.sort_unstable();
                listed.dedup();
                (Test::OneOf(listed), false)
            }
            // Ordered levels. An unseen one is in no list, and must go where a missing one goes.
            (Test::AtMost(threshold), Some(levels)) if codes.given.contains(&column) => {
                let is_listed = |&code: &u32| (f64::from(code) <= *threshold) != self.missing_left;
                (
                    Test::OneOf((0..levels.len() as u32).filter(is_listed).collect()),
                    self.missing_left,
                )
            }
            _ => bail!(
                Format,
                "{} is split both as a number and as a category",
                schema.describe(column)
            ),
        })
    }
}
