//! A grid of 72 trees, and a random search of the same settings with a third of the fits.

use fitwright::prelude::*;

fn main() -> Result<()> {
    let (train, test) = fitwright::datasets::iris_split();
    let names = ["criterion", "max_depth", "min_samples_split", "min_samples_leaf"];
    let tree = |(criterion, depth, split, leaf): (Criterion, usize, usize, usize)| {
        let tree = TreeClassifier::new().criterion(criterion).max_depth(depth);
        tree.min_samples_split(split).min_samples_leaf(leaf)
    };
    let criteria = [Criterion::Gini, Criterion::Entropy];

    let grid = GridSearch::new(iproduct!(criteria, [2, 3, 5, 10], [2, 5, 10], [1, 2, 4]), tree);
    let space = (Choice::of(criteria), Integer(2..=10), Integer(2..=10), Integer(1..=4));
    let random = RandomSearch::new(space, 24, tree);
    for best in [
        grid.names(names).metric(Accuracy).fit(&train)?,
        random.names(names).metric(Accuracy).fit(&train)?,
    ] {
        let (results, accuracy) = (best.results(), best.score(&test, Accuracy)?);
        let (count, winner) = (results.ranked().len(), &results.winner().params);
        println!("best of {count}: {winner:?}, test accuracy {accuracy:.3}");
        assert!(accuracy > 0.9);
    }
    Ok(())
}
