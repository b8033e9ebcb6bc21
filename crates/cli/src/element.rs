//! The types that `-p` names, and calling generic code with one.

use clap::Args;
use tephrite_workloads::ElementType;

/// The `-p` of the commands that take several.
#[derive(Args)]
pub struct ElementTypes {
    /// h, s, d, c or z, or several
    #[arg(short, long, value_delimiter = ',', default_value = "d,s,z,c,h", value_parser = ElementType::parse)]
    precision: Vec<ElementType>,
}

impl ElementTypes {
    /// Each once, in the order given.
    pub fn distinct(&self) -> impl Iterator<Item = ElementType> {
        let is_first = |&(nth, element): &(usize, &ElementType)| !self.precision[..nth].contains(element);
        self.precision.iter().enumerate().filter(is_first).map(|(_, &element)| element)
    }
}

/// Calls a generic function with the scalar type that a `Precision` names.
macro_rules! in_precision {
    ($precision:expr, $function:ident($($argument:expr),*)) => {
        match ($precision.is_complex(), $precision.is_double()) {
            (false, false) => $function::<f32>($($argument),*),
            (false, true) => $function::<f64>($($argument),*),
            (true, false) => $function::<tephrite::Complex32>($($argument),*),
            (true, true) => $function::<tephrite::Complex64>($($argument),*),
        }
    };
}
pub(crate) use in_precision;
