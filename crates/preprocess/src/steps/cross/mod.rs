//! Target statistics of combinations of categories, cross-fitted.

mod choose;
mod statistics;
mod unexplained;

use fitwright_core::{
    Context, Dataset, Features, FitTransform, Learns, Needs, Result, Spec, Step, Task, settings,
};
use ndarray::{Array2, Axis};
use rayon::prelude::*;
use statistics::{Combinations, Order, Statistics};

use crate::fitted::crosses::{Cross, CrossesModel};
use crate::fitted::layout::Layout;
use crate::steps::targets::{Targets, check_smoothing};

/// Adds target statistics for those categories, and pairs and triples of them, that predict the
/// target. Trees cannot find such an effect by themselves where there are many levels.
///
/// A cross `a×b` adds `mean(a×b)`, the smoothed mean target of the rows with both levels as a
/// [`TargetEncoder`](crate::TargetEncoder) has it, and `share(a×b)`, those rows' share of the
/// weight. A cross is chosen if, on held-out rows, its mean tells something that the other columns
/// and the smaller crosses do not. The categories themselves stay.
///
/// In a pipeline, and in [`fit_transform`](FitTransform::fit_transform), each training row is
/// encoded from the rows before it, in order of time or else at random, so that its features do not
/// reveal its target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Crosses {
    max_crosses: usize,
    min_levels: usize,
    smoothing: f64,
}

impl Default for Crosses {
    fn default() -> Self {
        Self { max_crosses: 24, min_levels: 64, smoothing: 2.0 }
    }
}

settings! {
    impl Crosses as "crosses", "Adds target statistics for combinations of categories" {
        /// The most crosses to add, counting single categories. The default is 24.
        max_crosses: usize => max_crosses;
        /// The fewest combinations of levels that a cross must have. The default is 64, below
        /// which trees find the effect unaided.
        min_levels: usize => min_levels;
        /// The weight of the overall mean in each combination's, in rows. The default is 2.
        smoothing: f64 => smoothing;
    }
}

impl Crosses {
    /// The step with the default settings.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Step for Crosses {
    type Fitted = CrossesModel;

    fn same_as(&self, other: &Self) -> bool {
        self == other
    }

    fn needs(&self, _: Needs) -> Needs {
        Needs::AS_GIVEN
    }

    fn learns(&self) -> Learns {
        Learns::Targets
    }

    fn spec(&self) -> Result<Spec> {
        Spec::of(self)
    }
}

impl<T: Task> FitTransform<T> for Crosses {
    fn fit_with(&self, data: &Dataset<'_, T>, cx: &Context<'_>) -> Result<CrossesModel> {
        Ok(self.fit_transform(data, cx)?.0)
    }

    fn fit_transform<'a>(
        &self,
        data: &Dataset<'a, T>,
        cx: &Context<'_>,
    ) -> Result<(CrossesModel, Features<'a>)> {
        cx.check()?;
        let (smoothing, x, y) = (self.smoothing, data.features(), Targets::new(data));
        check_smoothing(smoothing)?;
        let chosen = self.choose(data, cx).map_err(|e| e.within("Crosses"))?;
        let (mut crosses, mut added): (Vec<Cross>, Vec<_>) = Default::default();
        if !chosen.is_empty() {
            let order = Order::new(data)?;
            let learn = |columns: Vec<usize>| {
                cx.check()?;
                let combinations = Combinations::of(x, &columns)?;
                let Statistics { of_rows, table } =
                    Statistics::new(&combinations, &y, &order, smoothing)?;
                Ok((Cross::new(columns, &combinations.keys, &table), Features::from(of_rows)))
            };
            (crosses, added) = chosen.into_par_iter().map(learn).collect::<Result<_>>()?;
        }
        let names = crosses.iter().flat_map(|cross| {
            let name =
                cross.columns.iter().map(|&at| x.schema().name(at)).collect::<Vec<_>>().join("×");
            y.names(&format!("mean({name})")).into_iter().chain([format!("share({name})")])
        });
        let layout = Layout::new(x.schema().clone(), &[], names.collect())?;
        let features = layout.join(x, added)?;
        Ok((CrossesModel { layout, crosses: crosses.into() }, features))
    }
}

impl Cross {
    /// From `keys` in any order, and the rows of `values` in that order.
    fn new(columns: Vec<usize>, keys: &[u64], values: &Array2<f64>) -> Self {
        let mut order: Vec<usize> = (0..keys.len()).collect();
        order.sort_unstable_by_key(|&at| keys[at]);
        let sorted = order.iter().map(|&at| keys[at]).collect();
        order.push(keys.len());
        Self { columns, keys: sorted, values: values.select(Axis(0), &order) }
    }
}
