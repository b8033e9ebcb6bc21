//! The flags that choose a part of the spectrum.

use std::num::NonZeroUsize;

use clap::{ArgAction, Args};
use tephrite::Wanted;

use crate::failure::{Failure, Result};

#[derive(Args)]
#[group(multiple = false)]
pub struct Subset {
    /// Only so many of the lowest eigenvalues
    #[arg(long, value_name = "COUNT", value_parser = from_one)]
    lowest: Option<NonZeroUsize>,
    /// Only so many of the highest eigenvalues
    #[arg(long, value_name = "COUNT", value_parser = from_one)]
    highest: Option<NonZeroUsize>,
    /// Only these eigenvalues, counted from 1 in rising order
    #[arg(long, num_args = 2, value_names = ["FIRST", "LAST"], action = ArgAction::Set, value_parser = from_one)]
    indices: Option<Vec<NonZeroUsize>>,
    /// Only the eigenvalues above LOW and up to HIGH, which may be -inf and inf
    #[arg(long, num_args = 2, value_names = ["LOW", "HIGH"], action = ArgAction::Set, allow_hyphen_values = true)]
    between: Option<Vec<f64>>,
}

fn from_one(text: &str) -> std::result::Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "eigenvalues are counted in whole numbers, from 1")
}

impl Subset {
    /// Narrows `all` the values of a matrix of this order. It also returns the number of the first, if that is known.
    pub fn of(&self, all: Wanted, order: usize) -> Result<(Wanted, Option<usize>)> {
        let (first, last) = match self {
            Self { between: Some(bounds), .. } => return Ok((all.between(bounds[0], bounds[1]), None)),
            Self { lowest: Some(count), .. } => (1, count.get()),
            Self { highest: Some(count), .. } => {
                (order.saturating_sub(count.get()) + 1, order.max(count.get()))
            }
            Self { indices: Some(ends), .. } => (ends[0].get(), ends[1].get()),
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
