//! Pictures and pages, parsed back as XML.

mod gallery;
mod geometry;
mod limits;

use fitwright_plot::Picture;

/// The text of each label, with its place. Parsing fails unless the picture is well-formed.
fn labels(picture: &Picture) -> Vec<(String, f64, f64)> {
    let svg = picture.to_string();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let label = |node: roxmltree::Node<'_, '_>| {
        let [x, y] = ["x", "y"].map(|name| node.attribute(name).unwrap().parse().unwrap());
        (node.text().unwrap_or_default().to_owned(), x, y)
    };
    document.descendants().filter(|node| node.has_tag_name("text")).map(label).collect()
}

/// The place of the first label with this text.
fn place(picture: &Picture, text: &str) -> (f64, f64) {
    let labels = labels(picture);
    let found = labels.iter().find(|label| label.0 == text);
    found.map(|label| (label.1, label.2)).unwrap_or_else(|| panic!("no `{text}` in {labels:?}"))
}

/// The outlines of the paths that have this attribute.
fn paths(picture: &Picture, attribute: &str, value: &str) -> Vec<String> {
    let svg = picture.to_string();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let picked = document.descendants().filter(|node| node.attribute(attribute) == Some(value));
    picked.filter_map(|node| Some(node.attribute("d")?.to_owned())).collect()
}

/// The points that a path moves or draws to by absolute coordinates.
fn points(path: &str) -> Vec<(f64, f64)> {
    let point = |step: &str| {
        let (x, y) = step.split(char::is_alphabetic).next()?.split_once(' ')?;
        Some((x.parse().ok()?, y.parse().ok()?))
    };
    path.split(['M', 'L']).filter_map(point).collect()
}
