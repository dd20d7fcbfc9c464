//! The one place that decides how rows are divided, for a test set and for every fold.

use super::copies::{Copies, CopySource};
use super::deal::{apportion, rows_by_id, shuffled_strata};
use super::groups::{deal_groups, keep_groups_for_folds};
use super::keyed::{KeyedRows, MOST_SHUFFLED};
use super::kfold::check_fold_count;
use super::timeline::Timeline;
use super::{Fold, GatheredRows, Holdout, KFold, LocalRows, PredefinedFolds, Splitter};
use crate::partitioned::Workers;
use crate::{Random, Result, ensure};

/// What a splitter knows of the rows.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// How many there are.
    pub count: usize,
    /// The class of each, in classification.
    pub classes: Option<&'a [u32]>,
    /// The group of each, if the data has groups.
    pub groups: Option<&'a [u32]>,
    /// The fold of each, if the data has its own folds.
    pub folds: Option<&'a [u32]>,
    /// The time of each, if the data has times.
    pub times: Option<&'a [f64]>,
    pub(crate) copies: Option<CopySource<'a>>,
    pub(crate) keyed: Option<&'a KeyedRows>,
}

/// What a split has to respect. The first of these that the rows have decides.
enum Constraint<'a> {
    Time(Timeline),
    Groups(&'a [u32]),
    /// So many copies that they are dealt as groups.
    ManyCopies(&'a Copies),
    /// Rows are dealt one by one, and any copies are then gathered.
    FewCopies(Option<&'a Copies>),
}

impl<'a> Rows<'a> {
    /// Rows that have nothing to keep together.
    pub(crate) fn independent(count: usize, classes: Option<&'a [u32]>) -> Self {
        Self { count, classes, groups: None, folds: None, times: None, copies: None, keyed: None }
    }

    /// The same rows in no order, for folds that must test every row once.
    #[must_use]
    pub fn without_times(self) -> Self {
        Self { times: None, ..self }
    }

    /// The folds for a model that validates itself: the data's own if it has any, and otherwise
    /// a [`KFold`] of `most`, or of fewer if the rows do not divide into so many.
    ///
    /// With times, a fold does not [train on the rest](Fold::trains_on_the_rest).
    ///
    /// Over 2²⁰ rows without groups are not shuffled. A hash of each row decides its fold, so that
    /// workers need no list of each other's rows. Sizes and class shares are then right to within chance.
    pub fn default_folds(&self, most: usize, seed: u64) -> Result<Vec<Fold>> {
        if self.folds.is_some() {
            return PredefinedFolds.folds(self);
        }
        if let Some(folds) = self.by_key(|keyed| keyed.folds(most.max(2), seed)) {
            return folds;
        }
        let possible = match self.constraint() {
            Constraint::Time(timeline) if timeline.n_periods() == 2 => return timeline.forward(1),
            Constraint::Time(timeline) => timeline.n_periods() - 1,
            Constraint::Groups(ids) => rows_by_id(ids).len(),
            Constraint::ManyCopies(copies) => self.count - copies.count(),
            Constraint::FewCopies(copies) => self.count - copies.map_or(0, Copies::count),
        };
        KFold::new(possible.min(most).max(2)).seed(seed).folds(self)
    }

    /// The hold-out of a model that validates itself, drawn as its
    /// [folds](Self::default_folds) are.
    pub fn default_holdout(&self, share: f64, seed: u64) -> Result<Fold> {
        self.by_key(|keyed| keyed.holdout(share, seed))
            .unwrap_or_else(|| Holdout::new(share).seed(seed).fold(self))
    }

    /// The result of `divide`, if there are so many rows that they are divided by key.
    fn by_key<R>(&self, divide: impl FnOnce(&KeyedRows) -> Result<R>) -> Option<Result<R>> {
        let finder = match (self.keyed, self.copies) {
            (Some(keyed), _) => return Some(divide(keyed)),
            _ if self.count <= MOST_SHUFFLED || self.groups.is_some() => return None,
            (None, Some(CopySource::Known(_))) => return None,
            (None, Some(CopySource::Search(finder))) => Some(finder),
            (None, None) => None,
        };
        let (hashes, all) =
            (finder.map(|finder| GatheredRows::hashes(finder.features)), 0..self.count);
        let local = LocalRows {
            workers: Workers::ALONE,
            n_all: self.count,
            ranges: std::slice::from_ref(&all),
            classes: self.classes,
            numbers: finder.and_then(|finder| finder.numbers),
            groups: None,
            times: self.times,
            hashes: hashes.as_deref(),
        };
        let keyed = KeyedRows::new(&local, |rows| match finder {
            Some(finder) => finder.features.take_rows(rows),
            None => crate::bail!(Other, "rows without hashes have no copies"),
        });
        drop(hashes);
        Some(keyed.and_then(|keyed| divide(&keyed)))
    }

    /// How many rows are copies of an earlier row, and so stay beside it in every shuffle. It is
    /// 0 where rows repeat by nature, or where groups decide what stays together.
    pub fn n_copies(&self) -> usize {
        self.copies().map_or(0, Copies::count)
    }

    /// Whether copies are looked for, as they are unless the dataset
    /// [says not to](crate::Dataset::splitting_copies).
    pub fn looks_for_copies(&self) -> bool {
        self.copies.is_some()
    }

    /// A number for each row, equal among rows that must stay on one side: those of a group or,
    /// without groups, the copies of a row. It is `None` if no rows must.
    pub fn kept_together(&self) -> Option<&'a [u32]> {
        self.groups.or_else(|| self.copies().map(Copies::originals))
    }

    pub(super) fn copies(&self) -> Option<&'a Copies> {
        self.copies.filter(|_| self.groups.is_none())?.find()
    }

    fn constraint(&self) -> Constraint<'a> {
        if let Some(timeline) = Timeline::of(self) {
            return Constraint::Time(timeline);
        }
        match (self.groups, self.copies()) {
            (Some(ids), _) => Constraint::Groups(ids),
            (_, Some(copies)) if copies.count() > self.count / 20 => Constraint::ManyCopies(copies),
            (_, copies) => Constraint::FewCopies(copies),
        }
    }

    /// Refuses to repeat a split that has no randomness.
    pub(super) fn check_repeats(&self, setting: &str, repeats: usize) -> Result<()> {
        ensure!(repeats >= 1, Setting(setting), "{setting} must be at least 1, but is 0");
        ensure!(
            repeats == 1 || self.times.is_none(),
            Setting(setting),
            "{setting} is {repeats}, but rows with times split in only one way"
        );
        Ok(())
    }

    /// The fold that tests `n_test` rows, or as near to that as can be.
    pub(super) fn hold_out(&self, n_test: usize, random: &mut Random) -> Result<Fold> {
        let shares = [n_test as f64, (self.count - n_test) as f64];
        let test = match self.constraint() {
            Constraint::Time(timeline) => return timeline.latest(n_test),
            Constraint::Groups(ids) => {
                let groups = rows_by_id(ids);
                ensure!(groups.len() >= 2, Shape, "cannot hold out whole groups from 1 group");
                let mut parts = deal_groups(groups, self.classes, &shares, random);
                let n_training_groups = parts[1].len();
                keep_groups_for_folds(&mut parts[0], n_training_groups);
                parts[0].concat()
            }
            Constraint::ManyCopies(copies) => {
                deal_groups(rows_by_id(copies.originals()), self.classes, &shares, random)[0]
                    .concat()
            }
            Constraint::FewCopies(copies) => {
                let strata = shuffled_strata(self, random);
                let counts = apportion(&strata.iter().map(Vec::len).collect::<Vec<_>>(), n_test);
                let mut part_of = vec![1; self.count];
                for (stratum, count) in strata.iter().zip(counts) {
                    stratum[..count].iter().for_each(|&row| part_of[row] = 0);
                }
                copies.inspect(|copies| copies.gather(&mut part_of, &strata, random));
                (0..self.count).filter(|&row| part_of[row] == 0).collect()
            }
        };
        Fold::testing(self.count, test)
    }

    /// `k` folds of sizes as near to equal as can be.
    pub(super) fn k_folds(&self, k: usize, random: &mut Random) -> Result<Vec<Fold>> {
        let mut deal_whole = |ids: &[u32], units: &str| {
            let groups = rows_by_id(ids);
            check_fold_count(k, groups.len(), units)?;
            let parts = deal_groups(groups, self.classes, &vec![1.0; k], random);
            parts.iter().map(|part| Fold::testing(self.count, part.concat())).collect()
        };
        match self.constraint() {
            Constraint::Time(timeline) => {
                check_fold_count(k, timeline.n_periods() - 1, "steps in time")?;
                timeline.forward(k)
            }
            Constraint::Groups(ids) => deal_whole(ids, "groups"),
            Constraint::ManyCopies(copies) => deal_whole(copies.originals(), "different rows"),
            // Gathering copies could empty a fold of so few rows.
            Constraint::FewCopies(Some(copies)) if k > self.count / 4 => {
                deal_whole(copies.originals(), "different rows")
            }
            Constraint::FewCopies(copies) => {
                check_fold_count(k, self.count, "rows")?;
                // One run of turns through all strata keeps both the folds and each class within
                // one row.
                let (strata, mut fold_of) = (shuffled_strata(self, random), vec![0; self.count]);
                for (&row, fold) in strata.iter().flatten().zip((0..k as u32).cycle()) {
                    fold_of[row] = fold;
                }
                copies.inspect(|copies| copies.gather(&mut fold_of, &strata, random));
                Fold::for_each_id(&fold_of)
            }
        }
    }
}
