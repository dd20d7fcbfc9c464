use fitwright_tree::prelude::*;

use crate::common::column;

fn birds() -> Result<TreeModel<Classification<&'static str>>> {
    let x = [[1.0, 0.0], [2.0, 1.0], [2.0, 2.0], [8.0, 0.0], [9.0, 1.0], [f64::NAN, 2.0]];
    let data = Dataset::new(x, ["wren", "wren", "wren", "owl", "kite", "owl"])?;
    let data = data.with_names(["span", "home"])?.with_levels(1, ["wood", "cliff", "barn"])?;
    TreeClassifier::new().fit(&data)
}

#[test]
fn rules_name_columns_levels_and_classes() -> Result<()> {
    let expected = "\
span <= 5.0: wren, 100% (3 rows)
span > 5.0 or missing
|   span <= 8.5 or missing: owl, 100% (2 rows)
|   span > 8.5: kite, 100% (1 row)
";
    assert_eq!(birds()?.rules(), expected);
    assert_eq!(birds()?.top(0)?.rules(), "always: wren, 50% (6 rows)\n");
    let x = [[0.0], [1.0], [1.0], [2.0], [2.0], [f64::NAN]];
    let data = Dataset::new(x, [0.1, 0.2, 0.2, 0.2, 0.2, 9.0])?.with_levels(0, ["a", "b", "c"])?;
    let expected = "\
x0 is missing: 9.0 (1 row)
x0 is present
|   x0 in {a}: 0.1 (1 row)
|   x0 not in {a} or missing: 0.2 (4 rows)
";
    assert_eq!(TreeRegressor::new().fit(&data)?.to_string(), expected);
    Ok(())
}

#[test]
fn names_stay_text_in_graphviz() -> Result<()> {
    let data =
        Dataset::new(column(2, |i| i), ["\"]; x [", "a\\N&lt;"])?.with_names(["two\nlines"])?;
    let expected = r#"digraph tree {
    node [shape=box, style=rounded];
    0 [label="two\\nlines <= 0.5\n\"]; x [, 50%\n2 rows"];
    0 -> 1 [label="yes"];
    0 -> 2 [label="no"];
    1 [label="\"]; x [, 100%\n1 row"];
    2 [label="a\\N&amp;lt;, 100%\n1 row"];
}
"#;
    assert_eq!(TreeClassifier::new().fit(&data)?.graphviz(), expected);
    Ok(())
}

#[test]
fn a_path_runs_from_the_root_to_the_leaf() -> Result<()> {
    let rows = [[1.0, 0.0], [9.0, 0.0], [f64::NAN, 0.0]];
    assert_eq!(birds()?.leaf_indices(rows)?, [1, 4, 3]);
    assert_eq!(birds()?.decision_paths(rows)?, [vec![0, 1], vec![0, 2, 4], vec![0, 2, 3]]);
    Ok(())
}
