//! A report as one HTML file.

use std::fmt;
use std::path::Path;

use fitwright_core::text::TextTable;
use fitwright_core::{Result, write_atomically};

use crate::Picture;
use crate::draw::Escaped;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { display: flex; flex-wrap: wrap; gap: 1.5rem 3rem; margin: 2rem auto; max-width: 120rem; padding: 0 clamp(.75rem, 2vw, 2rem); font: 15px/1.5 Helvetica, Arial, sans-serif; color: #222; background: #fff; overflow-wrap: break-word }
section { flex: 1 1 auto; min-width: 0 }
section:first-of-type { flex-basis: 36rem }
h1, h2 { margin-top: 0 }
h2 { border-bottom: 1px solid #ddd }
p, li { max-width: 38rem }
.figures { display: flex; flex-wrap: wrap; align-items: flex-start; gap: 1rem 2rem; margin: 1rem 0 }
figure, pre, .table { margin: 0; max-width: 100%; overflow-x: auto; break-inside: avoid }
figure { flex: 1 1 26rem; max-width: max-content }
figure.wide { flex-basis: 100% }
figure svg { max-width: 100%; height: auto }
figure.wide svg { min-width: 44rem }
pre { font-size: clamp(10px, 2.6vw, 14px) }
dl { display: grid; grid-template-columns: max-content minmax(0, 60rem); gap: .3rem 1rem }
dt { color: #666 }
dd { margin: 0 }
.cautions { max-width: 62rem; padding: .5rem 1rem .5rem 2rem; background: #fff8e5; border-left: 4px solid #e0a800 }
.cautions li { max-width: none }
table { border-collapse: collapse; margin: .5rem 0 }
th, td { padding: .2rem clamp(.3rem, 1vw, .7rem); max-width: 28rem; text-align: left; vertical-align: top; border-bottom: 1px solid #e8e8e8 }
th { border-color: #999 }
.number { text-align: right; font-variant-numeric: tabular-nums }
@media print { figure.wide svg { min-width: 0 } }
</style>
"#;

/// An HTML page that needs no other file and holds no script. It displays as the whole document.
/// All text given to it is escaped.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Page {
    html: String,
    /// Whether the last thing added was a picture or a table, whose row is still open.
    is_in_figures: bool,
}

impl Page {
    /// A page with only its title.
    pub fn new(title: impl AsRef<str>) -> Self {
        Self { html: HEAD.to_owned(), is_in_figures: false }
            .element("title", title.as_ref())
            .raw("<section>\n")
            .element("h1", title.as_ref())
    }

    /// Starts a section. Small sections stand side by side where there is room.
    pub fn heading(self, text: impl AsRef<str>) -> Self {
        self.raw("</section>\n<section>\n").element("h2", text.as_ref())
    }

    /// Adds a paragraph.
    pub fn paragraph(self, text: impl AsRef<str>) -> Self {
        self.element("p", text.as_ref())
    }

    /// Adds text whose lines and spaces are kept, such as a command or anything with `Display`.
    pub fn preformatted(self, text: impl fmt::Display) -> Self {
        self.figure(&format!("<pre>{}</pre>\n", Escaped(&text.to_string())))
    }

    /// Adds a list with bullets.
    pub fn list(self, items: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.raw("<ul>\n").items(items)
    }

    /// Adds a list in a box that catches the eye.
    pub fn cautions(self, items: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.raw("<ul class=\"cautions\">\n").items(items)
    }

    fn items(self, items: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        items.into_iter().fold(self, |page, item| page.element("li", item.as_ref())).raw("</ul>\n")
    }

    /// Adds short statements, each beside its label.
    pub fn facts(
        self,
        facts: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        let add = |page: Self, (label, text): (_, _)| {
            page.element("dt", AsRef::as_ref(&label)).element("dd", AsRef::as_ref(&text))
        };
        facts.into_iter().fold(self.raw("<dl>\n"), add).raw("</dl>\n")
    }

    /// Adds a table, with its columns of numbers set to the right.
    pub fn table(mut self, table: &TextTable) -> Self {
        let class = |column| if table.is_numeric(column) { r#" class="number""# } else { "" };
        let classes: Vec<&str> = (0..table.header().len()).map(class).collect();
        self = self.figure("<div class=\"table\"><table>\n");
        let rows = table.rows().iter().map(|row| ("td", &row[..]));
        for (tag, row) in [("th", table.header())].into_iter().chain(rows) {
            let cell =
                |(cell, class): (&String, _)| format!("<{tag}{class}>{}</{tag}>", Escaped(cell));
            self.html +=
                &format!("<tr>{}</tr>\n", row.iter().zip(&classes).map(cell).collect::<String>());
        }
        self.figure("</table></div>\n")
    }

    /// Adds a picture. Pictures in a row stand side by side where there is room.
    pub fn picture(self, picture: &Picture) -> Self {
        // On a narrow page a wide picture shrinks only so far, and then scrolls.
        let class = if picture.width() > 800.0 { " class=\"wide\"" } else { "" };
        self.figure(&format!("<figure{class}>{picture}</figure>\n"))
    }

    /// Writes the page. An existing file is replaced only once the new one is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |file| Ok(write!(file, "{self}")?))
    }

    fn element(self, tag: &str, text: &str) -> Self {
        self.raw(&format!("<{tag}>{}</{tag}>\n", Escaped(text)))
    }

    fn raw(self, html: &str) -> Self {
        let end = self.end_of_figures();
        Self { html: self.html + end + html, is_in_figures: false }
    }

    fn figure(self, html: &str) -> Self {
        let start = if self.is_in_figures { "" } else { "<div class=\"figures\">\n" };
        Self { html: self.html + start + html, is_in_figures: true }
    }

    fn end_of_figures(&self) -> &'static str {
        if self.is_in_figures { "</div>\n" } else { "" }
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}{}</section>\n</html>", self.html, self.end_of_figures())
    }
}
