//! The flags that choose a part of the spectrum.

use clap::{ArgAction, Args};
use tephrite::Wanted;

use crate::failure::{Failure, Result};

#[derive(Args)]
#[group(multiple = false)]
pub struct Subset {
    /// Only so many of the lowest eigenvalues
    #[arg(long, value_name = "COUNT")]
    lowest: Option<usize>,
    /// Only so many of the highest eigenvalues
    #[arg(long, value_name = "COUNT")]
    highest: Option<usize>,
    /// Only these eigenvalues, counted from 1 in rising order
    #[arg(long, num_args = 2, value_names = ["FIRST", "LAST"], action = ArgAction::Set)]
    indices: Option<Vec<usize>>,
    /// Only the eigenvalues above LOW and up to HIGH, which may be -inf and inf
    #[arg(long, num_args = 2, value_names = ["LOW", "HIGH"], action = ArgAction::Set, allow_hyphen_values = true)]
    between: Option<Vec<f64>>,
}

impl Subset {
    /// Narrows `all` the values of a matrix of this order. It also returns the number of the first, if that is known.
    pub fn of(&self, all: Wanted, order: usize) -> Result<(Wanted, Option<usize>)> {
        if self.indices.iter().flatten().chain(&self.lowest).chain(&self.highest).any(|&number| number == 0) {
            return Err(Failure::bad_input("eigenvalues are counted from 1, not from 0"));
        }
        let (first, last) = match self {
            Self { between: Some(bounds), .. } => return Ok((all.between(bounds[0], bounds[1]), None)),
            Self { lowest: Some(count), .. } => (1, *count),
            Self { highest: Some(count), .. } => (order.saturating_sub(*count) + 1, order.max(*count)),
            Self { indices: Some(ends), .. } => (ends[0], ends[1]),
            _ => (1, order),
        };
        if first > last {
            return Err(Failure::bad_input(format_args!("--indices must rise, but {first} is above {last}")));
        }
        if last > order {
            return Err(Failure::bad_input(format_args!("there are only {order} eigenvalues, not {last}")));
        }
        Ok((all.indices(first - 1..last), Some(first)))
    }
}
