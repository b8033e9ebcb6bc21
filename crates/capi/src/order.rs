//! How a matrix lies in memory.

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    RowMajor,
    ColumnMajor,
}

impl Order {
    /// Turns a pair for the rows and the columns into one for along and across the lines in memory.
    pub fn as_stored<N>(self, (rows, cols): (N, N)) -> (N, N) {
        if self == Self::RowMajor { (cols, rows) } else { (rows, cols) }
    }
}
