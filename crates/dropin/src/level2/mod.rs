//! Level 2. Our own loops pass once over the matrix, in the order of its addresses.

mod products;
mod stored;
mod triangular;
mod updates;
