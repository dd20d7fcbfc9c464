//! LightGBM's text format: a header and then each tree, all as lines of `key=value`.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use fitwright_core::{Error, ErrorKind, Levels, Link, Result, bail, ensure};
use serde_json::Value;

use crate::booster::{Booster, Category, RawNode, RawSplit, RawTree, Test};

/// LightGBM reads any number that is no larger than this as 0.
const ZERO: f64 = 1e-35_f32 as f64;

// The bits of a split's `decision_type`.
const IS_CATEGORY: u8 = 1;
const DEFAULT_LEFT: u8 = 2;
const ZERO_IS_MISSING: u8 = 4;
const NAN_IS_MISSING: u8 = 8;

/// The lines of the header or of one tree.
#[derive(Clone, Copy)]
struct Block<'a>(&'a str);

impl<'a> Block<'a> {
    fn get(self, key: &str) -> Option<&'a str> {
        self.0
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix('='))
            .map(str::trim_ascii_end)
    }

    /// The values of a key, of which there must be `count`.
    fn list<T: FromStr>(self, key: &str, count: usize) -> Result<Vec<T>> {
        let words = self.get(key).unwrap_or_default().split_ascii_whitespace();
        match words.map(str::parse).collect::<Result<Vec<T>, _>>() {
            Ok(values) if values.len() == count => Ok(values),
            _ => bail!(Format, "`{key}` must hold {count} values of its type"),
        }
    }

    fn one<T: FromStr>(self, key: &str) -> Result<T> {
        self.list(key, 1).map(|mut list| list.remove(0))
    }
}

pub(crate) fn from_text(bytes: &[u8]) -> Result<Booster> {
    let text = str::from_utf8(bytes).map_err(|error| Error::wrap(ErrorKind::Format, error))?;
    let Some((body, tail)) = text.split_once("\nend of trees") else {
        bail!(Format, "the LightGBM model is cut off before the end of its trees");
    };
    // The names of levels come last, and without them rows would be read as codes.
    let is_whole = tail.contains("\nend of parameters") || !body.contains("\nversion=v4");
    ensure!(is_whole, Format, "the LightGBM model is cut off after its trees");
    let mut blocks = body.split("\nTree=").map(Block);
    let header = blocks.next().unwrap_or(Block(""));
    let version = header.get("version").unwrap_or("v2");
    ensure!(
        matches!(version, "v2" | "v3" | "v4"),
        Unsupported,
        "LightGBM's format `{version}` is not covered"
    );
    let objective = Objective::of(header)?;
    let n_outputs: usize = header.one("num_tree_per_iteration")?;
    let due = if objective.link == Link::Softmax { objective.n_classes } else { 1 };
    ensure!(
        n_outputs == due,
        Format,
        "`{}` does not have {n_outputs} trees a round",
        objective.name
    );

    let (mut trees, mut missing_kinds) = (Vec::new(), 0);
    for (position, block) in blocks.enumerate() {
        let nodes = nodes(block, &mut missing_kinds)
            .map_err(|error| error.within(format_args!("tree {position}")))?;
        trees.push(RawTree { nodes, output: position % n_outputs, factor: objective.factor });
    }
    let n_trees = trees.len();
    let listed =
        header.get("tree_sizes").map_or(n_trees, |sizes| sizes.split_ascii_whitespace().count());
    ensure!(
        n_trees > 0 && n_trees == listed && n_trees % n_outputs == 0,
        Format,
        "the LightGBM model lacks trees: it has {n_trees}"
    );
    // A random forest.
    if header.0.lines().any(|line| line.trim_ascii_end() == "average_output") {
        trees.iter_mut().for_each(|tree| tree.factor /= (n_trees / n_outputs) as f64);
    }
    ensure!(
        missing_kinds != ZERO_IS_MISSING | NAN_IS_MISSING,
        Unsupported,
        "a model that has `zero_as_missing` in only some of its splits is not covered"
    );

    let n_columns = header.one::<usize>("max_feature_idx")?.saturating_add(1);
    let names: Vec<String> = header.list("feature_names", n_columns)?;
    let are_made_up = names.iter().enumerate().all(|(at, name)| *name == format!("Column_{at}"));
    let (categories, unplaced_levels) =
        categories(&header.list::<String>("feature_infos", n_columns)?, tail)?;
    Ok(Booster {
        origin: format!("LightGBM {}", objective.name),
        n_columns,
        names: (!are_made_up).then_some(names),
        categories,
        unplaced_levels,
        n_classes: objective.n_classes,
        link: objective.link,
        // The starting scores are part of the first trees.
        base: vec![0.0; n_outputs],
        trees,
        zero_as_missing: (missing_kinds == ZERO_IS_MISSING).then_some(ZERO),
    })
}

struct Objective<'a> {
    name: &'a str,
    link: Link,
    n_classes: usize,
    /// What scores are multiplied by before the link.
    factor: f64,
}

impl<'a> Objective<'a> {
    /// From a line such as `objective=binary sigmoid:1`.
    fn of(header: Block<'a>) -> Result<Self> {
        let mut words = header.get("objective").unwrap_or_default().split_ascii_whitespace();
        let (name, mut factor) = (words.next().unwrap_or("custom"), 1.0);
        let (link, n_classes) = match name {
            "regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape" => {
                (Link::Identity, 0)
            }
            "poisson" | "gamma" | "tweedie" => (Link::Log, 0),
            "cross_entropy" => (Link::Logit, 0),
            "binary" => (Link::Logit, 2),
            "multiclass" => (Link::Softmax, header.one("num_class")?),
            _ => bail!(Unsupported, "LightGBM's objective `{name}` is not covered"),
        };
        ensure!(link != Link::Softmax || n_classes >= 2, Format, "`{name}` needs two classes");
        for word in words {
            match word.split_once(':').map(|(key, value)| (key, value.parse::<f64>())) {
                Some(("sigmoid", Ok(slope))) if name == "binary" => factor = slope,
                Some(("num_class", Ok(_))) => {}
                _ => {
                    bail!(Unsupported, "LightGBM's objective `{name}` with `{word}` is not covered")
                }
            }
        }
        Ok(Self { name, link, n_classes, factor })
    }
}

/// The splits of a tree and then its leaves. `missing_kinds` gains the bits of its numeric splits.
fn nodes(block: Block<'_>, missing_kinds: &mut u8) -> Result<Vec<RawNode>> {
    ensure!(
        block.get("is_linear").is_none_or(|flag| flag == "0"),
        Unsupported,
        "LightGBM's `linear_tree` is not covered"
    );
    let n_leaves: usize = block.one("num_leaves")?;
    let values: Vec<f64> = block.list("leaf_value", n_leaves)?;
    let node = |value, rows: usize, split| RawNode { value, weight: rows as f64, rows, split };
    let n_splits = match values[..] {
        [] => bail!(Format, "it has no leaves"),
        [value] => return Ok(vec![node(value, 0, None)]),
        _ => n_leaves - 1,
    };
    let (columns, kinds) = (
        block.list::<usize>("split_feature", n_splits)?,
        block.list::<u8>("decision_type", n_splits)?,
    );
    let (thresholds, gains) =
        (block.list::<f64>("threshold", n_splits)?, block.list::<f64>("split_gain", n_splits)?);
    let (lefts, rights) =
        (block.list::<i32>("left_child", n_splits)?, block.list::<i32>("right_child", n_splits)?);
    let mut sets = level_sets(block)?;
    let mut nodes = Vec::with_capacity(n_splits + n_leaves);
    for (at, rows) in block.list("internal_count", n_splits)?.into_iter().enumerate() {
        let (kind, threshold) = (kinds[at], thresholds[at]);
        let missing_kind = kind & (ZERO_IS_MISSING | NAN_IS_MISSING);
        let (test, missing_left) = if kind & IS_CATEGORY != 0 {
            let Some(set) = sets.get_mut(threshold as usize).and_then(Option::take) else {
                bail!(Format, "split {at} has no set of levels of its own");
            };
            (Test::OneOf(set), false)
        } else {
            *missing_kinds |= missing_kind;
            // A split that knows no missing values reads NaN as 0.
            let missing_left =
                if missing_kind == 0 { 0.0 <= threshold } else { kind & DEFAULT_LEFT != 0 };
            (Test::AtMost(beyond_zero(threshold)), missing_left)
        };
        // A negative child is the complement of a leaf's position.
        let children = [lefts[at], rights[at]].map(|child| match usize::try_from(child) {
            Ok(split) if split < n_splits => split,
            Ok(_) => usize::MAX,
            Err(_) => n_splits.saturating_add(!child as usize),
        });
        nodes.push(node(
            0.0,
            rows,
            Some(RawSplit {
                column: columns[at],
                test,
                missing_left,
                saw_missing: missing_kind != 0,
                gain: gains[at],
                children,
            }),
        ));
    }
    let leaves = values.into_iter().zip(block.list("leaf_count", n_leaves)?);
    nodes.extend(leaves.map(|(value, rows)| node(value, rows, None)));
    Ok(nodes)
}

/// The threshold that sends every number that is read as 0 the way that 0 goes.
fn beyond_zero(threshold: f64) -> f64 {
    match threshold {
        _ if (0.0..ZERO).contains(&threshold) => ZERO,
        _ if (-ZERO..0.0).contains(&threshold) => (-ZERO).next_down(),
        _ => threshold,
    }
}

/// The codes that go left at each category split. They are stored as bits, 32 to a word.
fn level_sets(block: Block<'_>) -> Result<Vec<Option<Vec<u32>>>> {
    let n_sets: usize = block.one("num_cat")?;
    if n_sets == 0 {
        return Ok(Vec::new());
    }
    let bounds: Vec<usize> = block.list("cat_boundaries", n_sets.saturating_add(1))?;
    ensure!(bounds.is_sorted(), Format, "`cat_boundaries` must ascend");
    let words: Vec<u32> = block.list("cat_threshold", bounds[n_sets])?;
    let codes = |bounds: &[usize]| {
        let words = words[bounds[0]..bounds[1]].iter().zip((0..=u32::MAX).step_by(32));
        let bits = words.flat_map(|(word, first)| {
            (0..32).filter(move |bit| word >> bit & 1 == 1).map(move |bit| first + bit)
        });
        Some(bits.collect())
    };
    Ok(bounds.windows(2).map(codes).collect())
}

/// The category columns, and the number of lists of levels that could not be placed among them.
fn categories(infos: &[String], tail: &str) -> Result<(BTreeMap<usize, Category>, usize)> {
    let line = |start: &str| tail.lines().find_map(|line| line.strip_prefix(start));
    // A column that training found useless is a category only in the parameters.
    let declared =
        line("[categorical_feature: ").unwrap_or_default().trim_end_matches([']', ' ', '\t']);
    let mut columns: BTreeSet<usize> = declared
        .split(',')
        .filter_map(|at| at.parse().ok())
        .filter(|&at| at < infos.len())
        .collect();
    // A number has its range, as `[0:9]`, and a category its codes, as `-1:2:0`.
    columns
        .extend((0..infos.len()).filter(|&at| !infos[at].starts_with('[') && infos[at] != "none"));
    let named: Option<Vec<Vec<Value>>> =
        serde_json::from_str(line("pandas_categorical:").unwrap_or("null"))
            .map_err(|error| Error::wrap(ErrorKind::Format, error).within("pandas_categorical"))?;
    let named = named.unwrap_or_default();
    if named.len() == columns.len() {
        return Ok((
            columns.into_iter().zip(named.iter().map(|all| Category::Named(levels(all)))).collect(),
            0,
        ));
    }
    let codes = |at: usize| {
        Category::Codes(infos[at].split(':').filter_map(|code| code.parse().ok()).collect())
    };
    Ok((columns.into_iter().map(|at| (at, codes(at))).collect(), named.len()))
}

fn levels(values: &[Value]) -> Levels {
    let number = |value: &Value| value.as_f64().or(value.as_bool().map(f64::from));
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match values.iter().map(number).collect() {
        Some(numbers) => Levels::Numbers(numbers),
        None => Levels::text(values.iter().map(text)),
    }
}
