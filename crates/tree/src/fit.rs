//! Fitting one or many settings on the same rows, with as much work shared as they allow.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fitwright_core::partitioned::Workers;
use fitwright_core::{
    ClassWeight, Context, Dataset, Each, Progress, Random, Result, Signature, Task, group_alike,
    map_bounded,
};
use rayon::prelude::*;

use crate::forest::{Bagging, out_of_bag};
use crate::grow::{Grower, Problem, TreeSettings};
use crate::memory_check;
use crate::prune::{Limits, prune};
use crate::settings::Settings;
use crate::{Combine, Ensemble, Tree};
use crate::{ForestModel, OutOfBag, TreeModel};

/// Applies class weights, which regression has none of.
pub(crate) type Weigh<T> = for<'a> fn(&ClassWeight, &Dataset<'a, T>) -> Result<Dataset<'a, T>>;

/// The parts of a model.
pub(crate) struct Fitted<T> {
    pub(crate) signature: Signature<T>,
    pub(crate) ensemble: Ensemble,
    pub(crate) out_of_bag: Option<OutOfBag>,
}

impl<T: Task> From<Fitted<T>> for TreeModel<T> {
    fn from(fitted: Fitted<T>) -> Self {
        Self::new(fitted.signature, fitted.ensemble)
    }
}

impl<T: Task> From<Fitted<T>> for ForestModel<T> {
    fn from(fitted: Fitted<T>) -> Self {
        Self::new(fitted.signature, fitted.ensemble, fitted.out_of_bag)
    }
}

pub(crate) fn fit_one<T: Task>(
    settings: &Settings,
    data: &Dataset<'_, T>,
    weigh: Weigh<T>,
    cx: &Context<'_>,
) -> Result<Fitted<T>> {
    fit_and_inspect(settings, data, weigh, cx, |_| ()).map(|(fitted, ())| fitted)
}

/// Fits, and also gives what `inspect` makes of the prepared data.
pub(crate) fn fit_and_inspect<T: Task, R>(
    settings: &Settings,
    data: &Dataset<'_, T>,
    weigh: Weigh<T>,
    cx: &Context<'_>,
    inspect: impl FnOnce(&Problem<'_>) -> R,
) -> Result<(Fitted<T>, R)> {
    check(settings, data)?;
    let rows = Rows::new(data, weigh(&settings.class_weight, data)?)?;
    let problem = Problem::new(&rows.present, settings.thresholds().spacing())?;
    let grown = GrownTrees::grow(&problem, &[settings], &rows.present, cx.workers(), cx)?;
    Ok((rows.finish(&grown, settings)?, inspect(&problem)))
}

/// All the settings are those of one type of estimator.
pub(crate) fn fit_many<T: Task>(
    all: &[&Settings],
    data: &Dataset<'_, T>,
    weigh: Weigh<T>,
    cx: &Context<'_>,
    each: &Each<'_, Fitted<T>>,
) {
    let mut valid = Vec::new();
    for (position, &settings) in all.iter().enumerate() {
        match check(settings, data) {
            Ok(()) => valid.push((position, settings)),
            Err(error) => each(position, Err(error)),
        }
    }
    let fail = |members: &[Member<'_>], error: fitwright_core::Error| {
        members.iter().for_each(|&(position, _)| each(position, Err(error.clone())));
    };
    let fit_on_same_rows = |members: &[Member<'_>]| {
        let rows = Rows::new(data, weigh(&members[0].1.class_weight, data)?)?;
        let problem = Problem::new(&rows.present, members[0].1.thresholds().spacing())?;
        // Out-of-bag scores change how rows that belong together are drawn.
        let draws_alike = |a: &Settings, b: &Settings| {
            a.oob_score == b.oob_score || rows.present.rows().kept_together().is_none()
        };
        let groups = groups(members, |a, b| a.shares_trees_with(b) && draws_alike(a, b));
        map_bounded(groups.len(), |group| {
            let members = &groups[group];
            let settings: Vec<_> = members.iter().map(|&(_, settings)| settings).collect();
            match GrownTrees::grow(&problem, &settings, &rows.present, Workers::ALONE, cx) {
                Ok(grown) => {
                    members.iter().for_each(|&(at, one)| each(at, rows.finish(&grown, one)))
                }
                Err(error) => fail(members, error),
            }
        });
        Ok(())
    };
    for members in groups(&valid, |a, b| a.class_weight == b.class_weight) {
        fit_on_same_rows(&members).unwrap_or_else(|error| fail(&members, error));
    }
}

/// Settings, with their position in the caller's list.
type Member<'a> = (usize, &'a Settings);

fn groups<'a>(
    all: &[Member<'a>],
    alike: impl Fn(&Settings, &Settings) -> bool,
) -> Vec<Vec<Member<'a>>> {
    let groups = group_alike(all, |a, b| alike(a.1, b.1)).into_iter();
    groups.map(|group| group.into_iter().map(|at| all[at]).collect()).collect()
}

fn check<T: Task>(settings: &Settings, data: &Dataset<'_, T>) -> Result<()> {
    settings.check(data.n_columns(), T::as_classes(data.y()).is_some())?;
    memory_check::check_settings(settings, data)
}

/// The caller's rows, and those of them that have weight once classes are weighted.
struct Rows<'a, T: Task> {
    given: &'a Dataset<'a, T>,
    weighted: Dataset<'a, T>,
    present: Dataset<'a, T>,
}

impl<'a, T: Task> Rows<'a, T> {
    fn new(given: &'a Dataset<'a, T>, weighted: Dataset<'a, T>) -> Result<Self> {
        Ok(Self { given, present: weighted.present_rows()?, weighted })
    }

    fn finish(&self, grown: &GrownTrees<'_>, settings: &Settings) -> Result<Fitted<T>> {
        let ensemble = grown.cut(settings, self.given.n_columns())?;
        let out_of_bag = settings.oob_score.then(|| {
            let rows = (0..self.given.n_rows()).filter(|&row| self.weighted.weight(row) > 0.0);
            let bags = |tree| grown.bagging.draw(&mut Random::new(settings.seed, tree as u64));
            out_of_bag(&ensemble, self.given, &rows.collect::<Vec<_>>(), &bags)
        });
        Ok(Fitted { signature: self.given.signature(), ensemble, out_of_bag })
    }
}

/// Trees that are large and many enough for each of several settings to be cut from them.
struct GrownTrees<'a> {
    problem: &'a Problem<'a>,
    bagging: Bagging,
    trees: Vec<(Arc<Tree>, Limits)>,
}

impl<'a> GrownTrees<'a> {
    fn grow<T: Task>(
        problem: &'a Problem<'a>,
        all: &[&Settings],
        data: &Dataset<'_, T>,
        workers: Workers<'_>,
        cx: &Context<'_>,
    ) -> Result<Self> {
        let (first, n_rows) = (all[0], problem.n_rows());
        let n_trees = all.iter().map(|settings| settings.n_estimators).fold(0, usize::max);
        let (bagging, done) = (Bagging::new(first, data)?, AtomicUsize::new(0));
        let limits = |tree: usize| {
            let users = all.iter().filter(|settings| tree < settings.n_estimators);
            let limits = users.map(|settings| settings.limits(n_rows)).reduce(Limits::loosest);
            limits.unwrap_or(first.limits(n_rows))
        };
        // A tree's draws depend only on its number, so it is the same whoever grows it.
        let own = workers.share_of(n_trees);
        let grow_tree = |grower: &mut Grower, tree: usize| {
            let mut random = Random::new(first.seed, tree as u64);
            let copies = first.bootstrap.then(|| bagging.draw(&mut random));
            let samples =
                problem.samples(copies.as_deref().map(|copies| (copies, bagging.factors())));
            let plan = TreeSettings::new(problem, first, limits(tree), &samples);
            let grown = grower.grow(&plan, samples, random.bits(), cx)?;
            if tree == own.start && n_trees > 1 {
                memory_check::check_trees(n_trees, grown.n_nodes(), grown.mean_node_bytes())?;
            }
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            cx.report(Progress::new("trees", done * n_trees / own.len(), n_trees)).map(|()| grown)
        };
        let trees =
            own.clone().into_par_iter().with_max_len(4).map_init(Grower::default, grow_tree);
        let trees = workers.gather(trees.collect::<Result<Vec<Tree>>>()?)?.into_iter().flatten();
        let trees = trees.enumerate().map(|(number, tree)| (Arc::new(tree), limits(number)));
        Ok(Self { problem, trees: trees.collect(), bagging })
    }

    fn cut(&self, settings: &Settings, n_columns: usize) -> Result<Ensemble> {
        let limits = settings.limits(self.problem.n_rows());
        let cut_tree = |(tree, grown_to): &(Arc<Tree>, Limits)| {
            let mut tree = Arc::clone(tree);
            // Cutting also renumbers the nodes of a lone tree, whose subtrees grew apart.
            if *grown_to != limits || settings.is_one_tree {
                tree = limits.apply(&tree)?.into();
            }
            if settings.ccp_alpha > 0.0 {
                tree = prune(&tree, settings.ccp_alpha)?.into();
            }
            Ok(tree)
        };
        let trees = self.trees[..settings.n_estimators].par_iter().map(cut_tree);
        let base = vec![0.0; self.problem.n_values()];
        let mut ensemble = Ensemble::new(n_columns, Combine::Mean, base);
        for tree in trees.collect::<Result<Vec<_>>>()? {
            ensemble.push(tree, 0)?;
        }
        Ok(ensemble)
    }
}
