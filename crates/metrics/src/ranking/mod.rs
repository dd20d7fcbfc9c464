//! Metrics and curves of scores that rank the rows.

pub(crate) mod areas;
pub(crate) mod curves;
mod entry;
pub(crate) mod lift;
mod sort;

use std::fmt::Debug;

use entry::{Entry, score_of};
use fitwright_core::{Float, Result, Sequence, ensure};

use crate::Truth;
use crate::by_class::ByClass;
use crate::rows::Rows;
use crate::truth::mark_positive;

/// Scores for one class against the rest.
struct Contest<'a> {
    /// The positive class, as messages show it.
    class: &'a str,
    is_positive: &'a [bool],
    scores: &'a [f64],
    rows: Rows<'a>,
}

/// The weight of some rows, in a unit that all of one contest share.
#[derive(Clone, Copy, Default)]
struct Mass {
    positive: f64,
    negative: f64,
}

impl Mass {
    #[inline]
    fn of(entry: impl Entry) -> Self {
        let positive = f64::from(entry.key() as u32 & 1) * entry.weight();
        Self { positive, negative: entry.weight() - positive }
    }

    #[inline]
    fn add(&mut self, other: Self) {
        self.positive += other.positive;
        self.negative += other.negative;
    }
}

impl Contest<'_> {
    /// The chance that a positive row outscores a negative one, with a tie as a half.
    fn roc_auc(&self) -> Result<f64> {
        let buckets = match self.rows.weights {
            None => sort::map_sorted::<u64, _>(self, |entries, _| doubled_wins(entries))?,
            Some(_) => sort::map_sorted::<(u64, f64), _>(self, |entries, _| doubled_wins(entries))?,
        };
        let (mut below, mut wins) = (Mass::default(), 0.0);
        for (mass, doubled) in buckets {
            wins += doubled / 2.0 + mass.positive * below.negative;
            below.add(mass);
        }
        self.check_both("ROC AUC", below)?;
        Ok((wins / (below.positive * below.negative)).min(1.0))
    }

    /// Each distinct score from the highest down, with the mass of the rows at or above it.
    fn thresholds(&self) -> Result<(impl Iterator<Item = (f64, Mass)> + use<>, Mass)> {
        let mut buckets = match self.rows.weights {
            None => sort::map_sorted::<u64, _>(self, ties)?,
            Some(_) => sort::map_sorted::<(u64, f64), _>(self, ties)?,
        };
        let mut total = Mass::default();
        for (_, mass) in buckets.iter_mut().flatten().rev() {
            total.add(*mass);
            *mass = total;
        }
        Ok((buckets.into_iter().flatten().rev(), total))
    }

    fn average_precision(&self) -> Result<f64> {
        let (thresholds, total) = self.thresholds()?;
        self.check_positive("average precision", total)?;
        let (mut found, mut sum) = (0.0, 0.0);
        for (_, Mass { positive, negative }) in thresholds {
            sum += (positive - found) * (positive / (positive + negative));
            found = positive;
        }
        Ok((sum / total.positive).min(1.0))
    }

    fn check_positive(&self, name: &str, total: Mass) -> Result<()> {
        let class = self.class;
        ensure!(total.positive > 0.0, Undefined, "{name} is undefined: no row is of class {class}");
        Ok(())
    }

    fn check_both(&self, name: &str, total: Mass) -> Result<()> {
        let class = self.class;
        ensure!(
            total.negative > 0.0,
            Undefined,
            "{name} is undefined: every row is of class {class}"
        );
        self.check_positive(name, total)
    }
}

/// The mass of ascending entries, and twice the weight of the pairs that a positive one wins.
fn doubled_wins<E: Entry>(entries: &[E]) -> (Mass, f64) {
    let (mut seen, mut doubled) = (Mass::default(), 0.0);
    // Within a tie the negative rows come first, so a positive one has seen all that it ties.
    let (mut score, mut strictly_below) = (u64::MAX, 0_u64);
    for &entry in entries {
        let is_tie = entry.key() >> 1 == score;
        strictly_below =
            std::hint::select_unpredictable(is_tie, strictly_below, seen.negative.to_bits());
        score = entry.key() >> 1;
        let mass = Mass::of(entry);
        doubled += mass.positive * (seen.negative + f64::from_bits(strictly_below));
        seen.add(mass);
    }
    (seen, doubled)
}

/// Each distinct score of ascending entries, with the mass of its rows.
fn ties<E: Entry>(entries: &[E], is_negative: bool) -> Vec<(f64, Mass)> {
    let tie = |tied: &[E]| {
        let mut mass = Mass::default();
        tied.iter().for_each(|&entry| mass.add(Mass::of(entry)));
        (score_of(tied[0].key(), is_negative), mass)
    };
    entries.chunk_by(|a, b| a.key() >> 1 == b.key() >> 1).map(tie).collect()
}

/// Applies `measure` to the contest of the `positive` label against all others.
fn of_label<'a, L: PartialEq<P> + Sync + 'a, P: Debug + Sync, R>(
    truth: impl Truth<'a, Item = L>,
    scores: impl Sequence<'a, Item: Float>,
    positive: P,
    measure: impl FnOnce(&Contest<'_>) -> Result<R>,
) -> Result<R> {
    let ((truth, weights), scores) = (truth.into_parts(), scores.into_buffer());
    measure(&Contest {
        rows: Rows::new(truth.len(), scores.len(), weights.as_deref())?,
        class: &format!("{positive:?}"),
        is_positive: &mark_positive(&truth, &positive),
        scores: &Float::widen(&scores),
    })
}

/// Applies `measure` to the contest of one column's class against all others.
fn of_column<R>(
    of: &ByClass<'_>,
    column: usize,
    measure: impl FnOnce(&Contest<'_>) -> Result<R>,
) -> Result<R> {
    measure(&Contest {
        rows: of.rows,
        class: &format!("`{}`", of.classes[column]),
        is_positive: &mark_positive(of.truth, &(column as u32)),
        scores: &of.cells.column(column).to_vec(),
    })
}
