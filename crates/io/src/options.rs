//! What the caller knows about a file before it is read.

/// How to take a row of a text table that could be either a header or data, such as `0,1,2`.
///
/// Rows that are plainly one or the other are unaffected, so one setting can serve several files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Header {
    /// Let the [`ExpectedShape`] decide, and fail if it cannot.
    #[default]
    Auto,
    /// It is a header.
    Yes,
    /// It is not a header.
    No,
}

/// The shape that the caller hopes for. It only settles doubts about a header, and is not enforced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExpectedShape {
    /// Nothing is known.
    #[default]
    Any,
    /// As many rows as columns. An explicit [`Header`] overrules this.
    Square,
    /// This many rows. It overrules a [`Header`], which may have been meant for another file.
    Rows(usize),
}

impl ExpectedShape {
    fn fits(self, (rows, cols): (usize, usize)) -> bool {
        match self {
            Self::Any => true,
            Self::Square => rows == cols,
            Self::Rows(expected) => rows == expected,
        }
    }
}

/// Options for [`read`](crate::read).
#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub(crate) header: Header,
    pub(crate) expected_shape: ExpectedShape,
    pub(crate) copies: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { header: Header::Auto, expected_shape: ExpectedShape::Any, copies: 1 }
    }
}

impl ReadOptions {
    /// Sets how a doubtful first row is taken. The default is [`Header::Auto`].
    #[must_use]
    pub fn header(self, header: Header) -> Self {
        Self { header, ..self }
    }

    /// Sets the shape that settles a doubtful first row. The default is [`ExpectedShape::Any`].
    #[must_use]
    pub fn expected_shape(self, expected_shape: ExpectedShape) -> Self {
        Self { expected_shape, ..self }
    }

    /// Refuses a matrix unless memory can hold this many copies of it, the one read included.
    /// The default, and the least, is 1.
    #[must_use]
    pub fn room_for_copies(self, copies: usize) -> Self {
        Self { copies: copies.max(1), ..self }
    }

    /// Whether the expected shape favours a header, given the table's shape with and without one.
    pub(crate) fn shape_wants_header(&self, with: (usize, usize), without: (usize, usize)) -> Option<bool> {
        let fits_with = self.expected_shape.fits(with);
        (fits_with != self.expected_shape.fits(without)).then_some(fits_with)
    }

    /// Only the setting can make a header of plain numbers, and only if an expected shape agrees.
    pub(crate) fn calls_numbers_a_header(&self, with: (usize, usize), without: (usize, usize)) -> bool {
        let shape_agrees = self
            .shape_wants_header(with, without)
            .unwrap_or(matches!(self.expected_shape, ExpectedShape::Any));
        self.header == Header::Yes && shape_agrees
    }

    /// Weighs the expected shape against the explicit setting.
    pub(crate) fn wants_header(&self, with: (usize, usize), without: (usize, usize)) -> Option<bool> {
        let by_shape = self.shape_wants_header(with, without);
        let by_setting = (self.header != Header::Auto).then_some(self.header == Header::Yes);
        match self.expected_shape {
            ExpectedShape::Rows(_) => by_shape.or(by_setting),
            _ => by_setting.or(by_shape),
        }
    }
}
