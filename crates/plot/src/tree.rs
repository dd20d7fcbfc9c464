//! A decision tree.

use fitwright_core::trees::{Node, Rule, Split, Tree};
use fitwright_core::{Result, Schema, ensure};

use crate::Picture;
use crate::draw::{
    Anchor, Canvas, FAINT, MARGIN, MUTED, Pen, Text, colour, shade, short_number, tint,
};

const DEEPEST: usize = 8;
const LINE: f64 = 15.0;
const BOX_HEIGHT: f64 = 4.0 * LINE + 10.0;
const LEVEL_HEIGHT: f64 = BOX_HEIGHT + 36.0;
const GAP: f64 = 10.0;

/// The top of a tree, down to `max_depth` splits from the root, which is at most 8.
///
/// `schema` names the columns and levels. `classes` names a classifier's classes, and is empty
/// for a tree that predicts numbers.
pub fn tree(tree: &Tree, schema: &Schema, classes: &[String], max_depth: usize) -> Result<Picture> {
    ensure!(
        max_depth <= DEEPEST,
        Setting("max_depth"),
        "max_depth must be at most {DEEPEST}, but is {max_depth}"
    );
    let (n_classes, n_values) = (classes.len(), tree.n_values());
    ensure!(
        n_classes == 0 || n_classes == n_values,
        Shape,
        "there are {n_classes} classes, but each node of the tree holds {n_values} values"
    );
    let firsts = || tree.nodes().filter_map(|node| node.value().first().copied());
    let range =
        (firsts().fold(f64::INFINITY, f64::min), firsts().fold(f64::NEG_INFINITY, f64::max));
    let mut drawing = Drawing {
        schema,
        classes,
        range,
        max_depth,
        canvas: Canvas::default(),
        edges: vec![MARGIN; max_depth + 1],
    };
    let mut root = drawing.describe(tree.root(), 0)?;
    drawing.place(&mut root, 0);
    drawing.draw(&root, 0);
    let width = drawing.edges.iter().copied().fold(0.0, f64::max) - GAP + MARGIN;
    let height = tree.depth().min(max_depth) as f64 * LEVEL_HEIGHT + BOX_HEIGHT + MARGIN;
    let mut caption = "* Missing values go this way.".to_owned();
    if tree.depth() > max_depth {
        caption += &format!(" Shown to depth {max_depth} of {}.", tree.depth());
    }
    Ok(Picture::new("Tree", drawing.canvas, width, height).with_caption(Some(caption)))
}

/// A node as it is drawn.
struct Block {
    lines: Vec<Text>,
    fill: String,
    width: f64,
    centre: f64,
    /// The "yes" child, then the "no" child, each with the label of its branch.
    children: Vec<(&'static str, Block)>,
}

struct Drawing<'a> {
    schema: &'a Schema,
    classes: &'a [String],
    range: (f64, f64),
    max_depth: usize,
    canvas: Canvas,
    /// For each depth, where the next block may begin.
    edges: Vec<f64>,
}

impl Drawing<'_> {
    fn describe(&self, node: Node<'_>, depth: usize) -> Result<Block> {
        let (mut lines, mut children) = (Vec::new(), Vec::new());
        if let Some((split, [yes, no])) = node.split().zip(node.children()) {
            if depth < self.max_depth {
                lines.extend(self.question(&split)?.map(Text::new));
                let labels = if split.missing_left { ["yes*", "no"] } else { ["yes", "no*"] };
                for (label, child) in labels.into_iter().zip([yes, no]) {
                    children.push((label, self.describe(child, depth + 1)?));
                }
            } else {
                lines.push(Text::new("more splits").colour(MUTED));
            }
        }
        let (prediction, fill) = self.prediction(&node.value());
        let rows = format!("{} row{}", node.rows(), if node.rows() == 1 { "" } else { "s" });
        lines.extend([Text::new(prediction), Text::new(rows).colour(MUTED)]);
        let lines: Vec<Text> = lines.into_iter().map(|line| line.within(160.0)).collect();
        Ok(Block { width: Text::widest(&lines) + 14.0, lines, fill, centre: 0.0, children })
    }

    fn question(&self, split: &Split<'_>) -> Result<[String; 2]> {
        let column = self.schema.position(split.column)?;
        let test = match split.rule {
            Rule::AtMost(f64::INFINITY) => "is not missing".to_owned(),
            Rule::AtMost(threshold) => format!("≤ {}", short_number(threshold, 6)),
            Rule::OneOf(codes) => {
                let levels =
                    self.schema.levels(column).map(|levels| levels.names()).unwrap_or_default();
                let name = |&code: &u32| {
                    levels.get(code as usize).cloned().unwrap_or_else(|| code.to_string())
                };
                format!("is {}", codes.iter().map(name).collect::<Vec<_>>().join(" or "))
            }
        };
        Ok([self.schema.name(column).into_owned(), test])
    }

    /// What a node predicts, and a colour that is stronger for a purer class or a larger number.
    fn prediction(&self, value: &[f64]) -> (String, String) {
        if self.classes.is_empty() {
            let (low, high) = self.range;
            let share =
                value.first().filter(|_| high > low).map_or(0.0, |v| (v - low) / (high - low));
            let numbers: Vec<String> =
                value.iter().map(|&number| short_number(number, 4)).collect();
            return (numbers.join(", "), shade(0.03 + 0.27 * share));
        }
        let best = (1..value.len())
            .fold(0, |best, class| if value[class] > value[best] { class } else { best });
        let share = value[best] / value.iter().sum::<f64>();
        (
            format!("{} ({:.0}%)", self.classes[best], 100.0 * share),
            tint(colour(best), 0.35 * share * share),
        )
    }

    /// Puts each block as far left as it can go while centred above its children.
    fn place(&mut self, block: &mut Block, depth: usize) {
        block.children.iter_mut().for_each(|(_, child)| self.place(child, depth + 1));
        let leftmost = self.edges[depth] + block.width / 2.0;
        block.centre = match &block.children[..] {
            [(_, yes), (_, no)] => (yes.centre + no.centre) / 2.0,
            _ => leftmost,
        };
        let shift = (leftmost - block.centre).max(0.0);
        self.shift(block, depth, shift);
    }

    fn shift(&mut self, block: &mut Block, depth: usize, by: f64) {
        block.centre += by;
        self.edges[depth] = block.centre + block.width / 2.0 + GAP;
        block.children.iter_mut().for_each(|(_, child)| self.shift(child, depth + 1, by));
    }

    fn draw(&mut self, block: &Block, depth: usize) {
        let (top, height) = (depth as f64 * LEVEL_HEIGHT, block.lines.len() as f64 * LINE + 10.0);
        let outline = Canvas::rectangle(block.centre - block.width / 2.0, top, block.width, height);
        self.canvas.outlined(&outline, &block.fill, FAINT);
        for (k, line) in block.lines.iter().enumerate() {
            self.canvas.text(
                block.centre,
                top + 5.0 + (k as f64 + 0.5) * LINE,
                Anchor::Middle,
                line,
            );
        }
        let (fork, below) = (top + height + 12.0, top + LEVEL_HEIGHT);
        for (label, child) in &block.children {
            let (from, to) = (block.centre.round(), child.centre.round());
            self.canvas
                .stroke(&format!("M{from} {}V{fork}H{to}V{below}", top + height), Pen::thin(MUTED));
            self.canvas.text(
                to + 4.0,
                below - 11.0,
                Anchor::Start,
                &Text::new(*label).colour(MUTED),
            );
            self.draw(child, depth + 1);
        }
    }
}
