//! Putting the levels of a category in order, so that they can be split as numbers are.

use super::cumulative::Cumulative;
use super::gain::SplitGain;
use super::quantize::GradientSum;

/// Room to put the levels of a category in order.
#[derive(Debug, Default)]
pub(super) struct LevelOrder {
    /// The bin of each level that has rows, its gradient beyond the node's mean, and its hessian.
    pub(super) levels: Vec<(u16, f64, f64)>,
    /// The bins in order, each in the low bits of what it was sorted by.
    pub(super) keys: Vec<u64>,
    g: Vec<u64>,
    hc: Vec<u64>,
}

impl LevelOrder {
    /// Lists the levels, and gives the gain from parting them all.
    pub(super) fn gather(&mut self, criterion: &SplitGain, totals: Cumulative<'_>) -> f64 {
        let mean = criterion.total.gradient() / criterion.quantization.hessian(criterion.total);
        self.levels.clear();
        self.levels.resize(totals.g.len(), (0, 0.0, 0.0));
        let (mut count, mut before) = (0, GradientSum::default());
        for (bin, (&g, &hc)) in totals.g.iter().zip(totals.hc).enumerate() {
            let sum = GradientSum { g, hc } - std::mem::replace(&mut before, GradientSum { g, hc });
            let hessian = criterion.quantization.hessian(sum);
            self.levels[count] = (bin as u16, sum.gradient() - mean * hessian, hessian);
            count += usize::from(sum.hc != 0);
        }
        self.levels.truncate(count);
        self.levels.iter().map(|(_, excess, hessian)| excess * excess / hessian).sum()
    }

    /// The cumulative sums in the order of the levels' means, each shrunk towards the node's mean
    /// by as much as the share of noise in their `spread` calls for (empirical Bayes).
    pub(super) fn sort(
        &mut self,
        criterion: &SplitGain,
        totals: Cumulative<'_>,
        spread: f64,
        noise: f64,
    ) -> Cumulative<'_> {
        let by_chance = noise * (self.levels.len() - 1) as f64;
        let signal = (spread - by_chance).max(by_chance / 4.0).max(f64::MIN_POSITIVE);
        let prior = noise * criterion.quantization.hessian(criterion.total) / signal;
        self.keys.clear();
        self.keys.extend(self.levels.iter().map(|&(bin, excess, hessian)| {
            let bits = (excess / (hessian + prior)).to_bits();
            let ordered = bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
            ordered >> 20 << 20 | u64::from(bin)
        }));
        self.keys.sort_unstable();
        self.g.resize(self.keys.len(), 0);
        self.hc.resize(self.keys.len(), 0);
        let mut running = GradientSum::default();
        for ((g, hc), &key) in self.g.iter_mut().zip(&mut self.hc).zip(&self.keys) {
            running = running + totals.within((key as u16).into());
            (*g, *hc) = (running.g, running.hc);
        }
        Cumulative { g: &self.g, hc: &self.hc }
    }
}
