//! Drawing the bootstrap sample of each tree.

use fitwright_core::{ClassWeight, Dataset, Random, Result, Task, ensure};

use crate::settings::Settings;

/// A row is at most this many times as likely to be drawn as a row of median weight, and at least
/// this many times less. Any more of its weight stays with it as weight. So a few huge weights do
/// not crowd all other rows out of a sample, and light rows are still seen.
const MOST_ODDS: f64 = 32.0;

/// How bootstrap samples are drawn.
pub(crate) struct Bagging {
    n_rows: usize,
    /// With class weights each class is a stratum, so that no sample lacks a rare one.
    strata: Vec<Stratum>,
    /// The group of each row, if whole groups are drawn.
    groups: Option<Vec<u32>>,
    factors: Option<Vec<f64>>,
}

/// Rows, or groups, that are drawn from together.
#[derive(Default, Clone)]
struct Stratum {
    members: Vec<u32>,
    /// The cumulative odds of the members. Empty if all are equally likely.
    cumulative: Vec<f64>,
    n_draws: usize,
}

impl Bagging {
    /// Every row of `data` must have some weight.
    pub(crate) fn new<T: Task>(settings: &Settings, data: &Dataset<'_, T>) -> Result<Self> {
        let (n_rows, n_draws) = (data.n_rows(), n_draws(settings, data.n_rows()));
        ensure!(
            n_draws <= n_rows,
            Setting("max_samples"),
            "max_samples must be at most the {n_rows} rows, but is {n_draws}"
        );
        let mut bagging = Self { n_rows, strata: Vec::new(), groups: None, factors: None };
        if !settings.bootstrap {
            return Ok(bagging);
        }
        // A row is out of the bag only if nothing like it is in.
        if let Some(ids) = settings.oob_score.then(|| data.rows().kept_together()).flatten() {
            let mut members = ids.to_vec();
            members.sort_unstable();
            members.dedup();
            let group_of = |id: &u32| members.partition_point(|member| member < id) as u32;
            bagging.groups = Some(ids.iter().map(group_of).collect());
            let (n_draws, members) =
                (share_of(n_draws, members.len(), n_rows), (0..members.len() as u32).collect());
            bagging.strata.push(Stratum { members, n_draws, cumulative: Vec::new() });
            return Ok(bagging);
        }
        let classes =
            T::as_classes(data.y()).filter(|_| settings.class_weight != ClassWeight::Uniform);
        bagging.strata =
            vec![Stratum::default(); classes.map_or(1, |_| data.task().class_names().len())];
        for row in 0..n_rows {
            bagging.strata[classes.map_or(0, |classes| classes[row] as usize)]
                .members
                .push(row as u32);
        }
        bagging.strata.retain(|stratum| !stratum.members.is_empty());
        for stratum in &mut bagging.strata {
            stratum.n_draws = share_of(n_draws, stratum.members.len(), n_rows);
        }
        if let Some(weights) = data.weights().filter(|all| all.iter().any(|&w| w != all[0])) {
            bagging.draw_by_weight(weights, n_draws);
        }
        Ok(bagging)
    }

    /// Makes heavy rows likelier, as if a weight of k were k copies. A draw then weighs less than
    /// its row, so that each row's expected weight in a sample is as without this.
    fn draw_by_weight(&mut self, weights: &[f64], n_draws: usize) {
        let mut odds = weights.to_vec();
        let median = *odds.select_nth_unstable_by(weights.len() / 2, f64::total_cmp).1;
        for (odds, weight) in odds.iter_mut().zip(weights) {
            *odds = (weight / median).clamp(MOST_ODDS.recip(), MOST_ODDS);
        }
        let (total, mut factors) = (odds.iter().sum::<f64>(), vec![0.0; weights.len()]);
        for Stratum { members, cumulative, n_draws: own_draws } in &mut self.strata {
            let mut sum = 0.0;
            cumulative.extend(members.iter().map(|&row| {
                sum += odds[row as usize];
                sum
            }));
            *own_draws = (n_draws as f64 * (sum / total)).round().max(1.0) as usize;
            let per_odds = *own_draws as f64 / sum * (weights.len() as f64 / n_draws as f64);
            members
                .iter()
                .for_each(|&row| factors[row as usize] = (odds[row as usize] * per_odds).recip());
        }
        self.factors = Some(factors);
    }

    /// The share of equally likely rows that a sample is expected to hold.
    pub(crate) fn coverage(settings: &Settings, n_rows: usize) -> f64 {
        -(-(n_draws(settings, n_rows) as f64) / n_rows as f64).exp_m1()
    }

    /// What the weight of each row is multiplied by each time it is drawn, if not 1.
    pub(crate) fn factors(&self) -> Option<&[f64]> {
        self.factors.as_deref()
    }

    /// How many times each row is drawn.
    pub(crate) fn draw(&self, random: &mut Random) -> Vec<u32> {
        let mut copies = vec![0; self.n_rows];
        for Stratum { members, cumulative, n_draws } in &self.strata {
            let takes_all_rows = members.len() == self.n_rows;
            for _ in 0..*n_draws {
                let position = match cumulative.split_last() {
                    None => random.below(members.len()),
                    Some((total, before)) => {
                        let point = random.uniform() * total;
                        before.partition_point(|&sum| sum <= point)
                    }
                };
                copies[if takes_all_rows { position } else { members[position] as usize }] += 1;
            }
        }
        match &self.groups {
            Some(groups) => groups.iter().map(|&group| copies[group as usize]).collect(),
            None => copies,
        }
    }
}

fn n_draws(settings: &Settings, n_rows: usize) -> usize {
    settings.max_samples.map_or(n_rows, |rows| rows.of(n_rows))
}

/// `part / whole` of the draws, rounded up.
fn share_of(n_draws: usize, part: usize, whole: usize) -> usize {
    (n_draws as u64 * part as u64).div_ceil(whole as u64) as usize
}
