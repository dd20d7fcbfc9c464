//! An L1 penalty finds the few of 1,000 genes that tell two kinds of tissue apart.

use fitwright::core::Random;
use fitwright::ndarray::Array2;
use fitwright::prelude::*;

fn main() -> Result<()> {
    const MARKERS: [usize; 3] = [17, 404, 911];
    let mut random = Random::new(1, 0);
    let is_tumour: Vec<bool> = (0..120).map(|sample| sample % 2 == 1).collect();
    let expression = Array2::from_shape_fn((120, 1000), |(sample, gene)| {
        random.normal() + if is_tumour[sample] && MARKERS.contains(&gene) { 1.5 } else { 0.0 }
    });
    let data = Dataset::new(&expression, &is_tumour)?;

    let model = StandardScaler::new().then(LogisticCv::new().l1_ratio(1.0)).fit(&data)?;
    let slopes = model.last().model().coefficients();
    let mut kept: Vec<usize> = (0..1000).filter(|&gene| slopes[[0, gene]] != 0.0).collect();
    kept.sort_by(|&a, &b| slopes[[0, b]].abs().total_cmp(&slopes[[0, a]].abs()));
    println!("c = {:.3} keeps {} genes, led by {:?}", model.last().c(), kept.len(), &kept[..3]);
    assert!(MARKERS.iter().all(|gene| kept[..3].contains(gene)));
    Ok(())
}
