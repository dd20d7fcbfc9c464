//! Growing one tree from the gradients of the rows, as LightGBM does (Ke et al., 2017).
//!
//! A node's rows are added up into a histogram for each column, which is scanned for the best
//! split. The leaf whose split gains most is split next. All sums are integers, so a tree does not
//! depend on how the work was shared among threads, or the rows among workers.
//!
//! Each line of modules uses only itself and those above it:
//!
//! | Job | Modules |
//! |---|---|
//! | Settings, memory, gradients as integers | `tree_settings`, `buffer_pool`, `quantize` |
//! | The layout of the binned features | `bin_usage`, `bundle`, `feature_group`, `binned_matrix` |
//! | The rows of each node | `partition`, `row_sets` |
//! | Histograms | `histogram_kernel`, `prefix_sum`, `histogram`, `cumulative` |
//! | The best split of a node | `gain`, `categorical`, `splitting`, `subtraction` |
//! | The tree | `node`, `best_first`, `leaves`, `grower` |

mod best_first;
mod bin_usage;
mod binned_matrix;
mod buffer_pool;
mod bundle;
mod categorical;
mod cumulative;
mod feature_group;
mod gain;
mod grower;
mod histogram;
mod histogram_kernel;
mod leaves;
mod node;
mod partition;
mod prefix_sum;
mod quantize;
mod row_sets;
mod splitting;
mod subtraction;
mod tree_settings;

pub(crate) use binned_matrix::{BinnedMatrix, check_row_count};
pub(crate) use buffer_pool::{Workspace, zeros};
pub(crate) use grower::{GrowContext, Grower};
pub(crate) use quantize::{Magnitudes, Quantization, QuantizedGradients};
pub(crate) use row_sets::Bag;
pub(crate) use tree_settings::TreeSettings;
