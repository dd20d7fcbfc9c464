//! A tree as text: indented rules, and Graphviz.

use std::borrow::Cow;
use std::collections::BTreeMap;

use fitwright_core::Schema;
use fitwright_core::text::printable;

use super::model::likeliest;
use fitwright_core::trees::{Node, Rule, Split, Tree};

/// Deeper rules give their depth as a number, or a long chain would be mostly spaces.
const MAX_INDENT: usize = 32;

pub(super) struct Export<'a> {
    tree: &'a Tree,
    schema: &'a Schema,
    classes: &'a [String],
    levels: BTreeMap<usize, Cow<'a, [String]>>,
}

impl<'a> Export<'a> {
    pub(super) fn new(tree: &'a Tree, schema: &'a Schema, classes: &'a [String]) -> Self {
        let levels = schema.categories().map(|(column, levels)| (column, levels.names())).collect();
        Self { tree, schema, classes, levels }
    }

    pub(super) fn rules(&self) -> String {
        let mut text = String::new();
        let mut stack = vec![(self.tree.root(), 0_usize, "always".to_owned())];
        while let Some((node, depth, condition)) = stack.pop() {
            let mut line = "|   ".repeat(depth.saturating_sub(1).min(MAX_INDENT));
            if depth > MAX_INDENT + 1 {
                line += &format!("[depth {depth}] ");
            }
            line += &condition;
            if let Some((split, children)) = node.split().zip(node.children()) {
                let sides = children.into_iter().zip(self.conditions(&split)).rev();
                stack.extend(sides.map(|(child, condition)| (child, depth + 1, condition)));
                if depth == 0 {
                    continue;
                }
            } else {
                line += &format!(": {} ({})", self.outcome(node), size(node));
            }
            text += &printable(&line);
            text.push('\n');
        }
        text
    }

    pub(super) fn graphviz(&self) -> String {
        let mut text = "digraph tree {\n    node [shape=box, style=rounded];\n".to_owned();
        for node in self.tree.nodes() {
            let test = node.split().map(|split| self.conditions(&split)).map(|[left, _]| left);
            let lines = test.into_iter().chain([self.outcome(node), size(node)]);
            let label = lines.map(|line| escape_dot(&line)).collect::<Vec<_>>().join("\\n");
            let at = node.index();
            text += &format!("    {at} [label=\"{label}\"];\n");
            for (child, answer) in node.children().into_iter().flatten().zip(["yes", "no"]) {
                text += &format!("    {at} -> {} [label=\"{answer}\"];\n", child.index());
            }
        }
        text + "}\n"
    }

    /// What is true of the rows that go left, and of those that go right.
    fn conditions(&self, split: &Split<'_>) -> [String; 2] {
        let name = self.schema.name(split.column);
        let mut sides = match split.rule {
            Rule::AtMost(f64::INFINITY) if !split.missing_left => {
                return [format!("{name} is present"), format!("{name} is missing")];
            }
            Rule::OneOf([]) if split.missing_left => {
                return [format!("{name} is missing"), format!("{name} is present")];
            }
            // Thresholds are written in full, so that the rules decide as the tree does.
            Rule::AtMost(at) => [format!("{name} <= {at:?}"), format!("{name} > {at:?}")],
            Rule::OneOf(codes) => {
                let names = self.levels.get(&split.column).map_or(&[][..], |names| names);
                let listed = codes.iter().filter_map(|&code| names.get(code as usize));
                let listed = listed.map(String::as_str).collect::<Vec<_>>().join(", ");
                [format!("{name} in {{{listed}}}"), format!("{name} not in {{{listed}}}")]
            }
        };
        sides[usize::from(!split.missing_left)] += " or missing";
        sides
    }

    fn outcome(&self, node: Node<'_>) -> String {
        let best = likeliest(&node.value());
        let value = node.value_at(best);
        match self.classes.get(best) {
            Some(class) => format!("{class}, {:.0}%", 100.0 * value),
            // Ten digits hide the rounding errors of a mean, and keep apart large, close values.
            None => format!("{:?}", format!("{value:.9e}").parse().unwrap_or(value)),
        }
    }
}

fn size(node: Node<'_>) -> String {
    format!("{} row{}", node.rows(), if node.rows() == 1 { "" } else { "s" })
}

/// Graphviz reads both backslash escapes and HTML entities in a quoted label.
fn escape_dot(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
