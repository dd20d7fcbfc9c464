//! The results as Markdown.

use fitwright_core::text::rounded;

use crate::results::{Growth, Row, Timing, Workload};

/// The README's rows, with words for each.
const HEADLINES: [(&str, &str); 6] = [
    ("boost", "Boosting, 1,000,000 × 28"),
    ("forest", "Random forest, 100,000 × 28"),
    ("ols", "Least squares, 500,000 × 100"),
    ("lasso-cv-tall", "Cross-validated lasso, 100,000 × 200"),
    ("lasso-path-wide", "Lasso path, 500 × 20,000"),
    ("logistic-l2", "Logistic regression, 100,000 × 100, 10 classes"),
];

pub(crate) fn main(workloads: &[&Workload]) -> String {
    let lines = workloads.iter().flat_map(|w| {
        let aims =
            [Some(w.must), w.goal].into_iter().flatten().map(times).collect::<Vec<_>>().join(", ");
        w.rows.iter().enumerate().map(move |(position, Row { library, timing, quality })| {
            let (head, measure) = match position {
                0 => (format!("`{}` | {} | {aims}", w.workload, verdict(w)), &*w.quality),
                _ => (" | | ".to_owned(), ""),
            };
            let (time, memory, quality) = (duration(timing), megabytes(timing), rounded(*quality));
            format!("{head} | {library} | {time} | {memory} | {quality} {measure}")
        })
    });
    table("Workload | Ratio | Floor, goal | Library | Time | MB | Quality", lines)
}

pub(crate) fn headline(workloads: &[Workload]) -> String {
    let lines = HEADLINES.iter().filter_map(|(name, words)| {
        Some(format!("{words} | {}", race(workloads.iter().find(|w| w.workload == *name)?)))
    });
    table("Work | fitwright | Fastest peer | Ratio", lines)
}

pub(crate) fn sweep<'w>(workloads: impl IntoIterator<Item = &'w Workload>) -> String {
    table("Workload | Ours | Fastest peer | Ratio", workloads.into_iter().map(named_race))
}

/// How many rows meet all their conditions, and those that do not, the worst first.
pub(crate) fn short(workloads: &[&Workload]) -> String {
    let mut short: Vec<_> = workloads.iter().copied().filter(|w| !w.faults.is_empty()).collect();
    short.sort_by(|a, b| a.ratio.unwrap_or(0.0).total_cmp(&b.ratio.unwrap_or(0.0)));
    let (all, met) = (workloads.len(), workloads.len() - short.len());
    let line = |w: &Workload| format!("{} | {}", named_race(w), times(w.must));
    format!(
        "Of {all} workloads, {met} reach their floor at equal quality, within their bounds on memory \
         and on what a wrapper costs. These are the others:\n\n{}",
        table("Workload | Ours | Fastest peer | Ratio | Floor", short.into_iter().map(line))
    )
}

pub(crate) fn wrappers(workloads: &[Workload]) -> String {
    let lines = workloads.iter().filter_map(|w| {
        let (by_hand, percent) = (duration(&w.row("ours by hand")?.timing), 100.0 * w.overhead?);
        Some(format!("`{}` | {by_hand} | {:+}%", w.workload, percent.round() as i64))
    });
    table("Workload | By hand | Through the wrapper", lines)
}

pub(crate) fn scale(growths: &[Growth], threads: f64) -> String {
    let lines =
        growths.iter().map(|Growth { workload, usual, one_thread, more_rows, more_columns }| {
            let more = |timing: &Option<Timing>| {
                timing.as_ref().map_or(String::new(), |timing| {
                    format!("{}, {} MB", times(timing.seconds / usual.seconds), megabytes(timing))
                })
            };
            let (gain, memory) = (one_thread.seconds / usual.seconds, megabytes(usual));
            // Amdahl's law, solved for the share that threads do not shorten.
            let serial = 100.0 * ((threads / gain - 1.0) / (threads - 1.0)).clamp(0.0, 1.0);
            format!(
                "`{workload}` | {memory} MB | {} | {} | {} | {serial:.0}%",
                more(more_rows),
                more(more_columns),
                times(gain)
            )
        });
    table(
        "Workload | Usual memory | 10× the rows | 10× the columns | Time on one thread | Serial share",
        lines,
    )
}

fn table(header: &str, lines: impl Iterator<Item = String>) -> String {
    let rule = "|---".repeat(header.split('|').count());
    lines.fold(format!("| {header} |\n{rule}|\n"), |text, line| text + "| " + &line + " |\n")
}

fn named_race(workload: &Workload) -> String {
    format!("`{}` | {}", workload.workload, race(workload))
}

/// Three cells: our time, the fastest peer's, and the ratio.
fn race(workload: &Workload) -> String {
    let ours = workload.row("ours").map_or(String::new(), |row| duration(&row.timing));
    let peer =
        workload.fastest_peer().map(|row| format!("{} {}", row.library, duration(&row.timing)));
    format!("{ours} | {} | {}", peer.unwrap_or_default(), verdict(workload))
}

fn verdict(workload: &Workload) -> String {
    let ratio = workload.ratio.map(|ratio| format!("**{}**", times(ratio)));
    let copies = workload.copies.map(|copies| format!("takes {} a plain copy", times(copies)));
    ratio
        .into_iter()
        .chain(copies)
        .chain(workload.faults.iter().cloned())
        .collect::<Vec<_>>()
        .join("; ")
}

/// Three significant digits.
fn figure(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).max(0.0) as usize)
}

fn times(ratio: f64) -> String {
    let figure = figure(ratio);
    format!("{}×", figure.strip_suffix(".00").or(figure.strip_suffix(".0")).unwrap_or(&figure))
}

fn duration(timing: &Timing) -> String {
    match timing.seconds {
        seconds @ 1.0.. => format!("{} s", figure(seconds)),
        seconds @ 1e-3.. => format!("{} ms", figure(seconds * 1e3)),
        seconds => format!("{} µs", figure(seconds * 1e6)),
    }
}

fn megabytes(timing: &Timing) -> String {
    timing.memory.map_or(String::new(), |bytes| format!("{:.0}", bytes / 1e6))
}
