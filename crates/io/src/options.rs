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

/// How to take a column of a text table that could be either row labels or data, such as one that counts up.
///
/// Distinct words, dates and a column under an empty corner cell are labels whatever the setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Labels {
    /// Let [`ExpectedShape::Square`] decide, and fail if another shape is expected.
    #[default]
    Auto,
    /// It is labels. In a table that shows no labels at all, the first column is.
    Yes,
    /// It is data, even if it counts up under a name such as `id`.
    No,
}

/// The shape that the caller hopes for. It only settles doubts about a header or labels, and is not enforced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExpectedShape {
    /// Nothing is known.
    #[default]
    Any,
    /// As many rows as columns. An explicit [`Header`] or [`Labels`] overrules this.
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
    pub(crate) labels: Labels,
    pub(crate) expected_shape: ExpectedShape,
    pub(crate) copies: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { header: Header::Auto, labels: Labels::Auto, expected_shape: ExpectedShape::Any, copies: 1 }
    }
}

impl ReadOptions {
    /// Sets how a doubtful first row is taken. The default is [`Header::Auto`].
    #[must_use]
    pub fn header(self, header: Header) -> Self {
        Self { header, ..self }
    }

    /// Sets how a doubtful column at either edge is taken. The default is [`Labels::Auto`].
    #[must_use]
    pub fn labels(self, labels: Labels) -> Self {
        Self { labels, ..self }
    }

    /// Sets the shape that settles a doubtful row or column. The default is [`ExpectedShape::Any`].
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
    pub(crate) fn shape_wants(&self, with: (usize, usize), without: (usize, usize)) -> Option<bool> {
        let fits_with = self.expected_shape.fits(with);
        (fits_with != self.expected_shape.fits(without)).then_some(fits_with)
    }

    /// Only the setting can make a header of plain numbers, and only if an expected shape agrees.
    pub(crate) fn calls_numbers_a_header(&self, by_shape: Option<bool>) -> bool {
        self.header == Header::Yes && by_shape.unwrap_or(self.expected_shape == ExpectedShape::Any)
    }

    /// Weighs the expected shape against the explicit setting.
    pub(crate) fn wants_header(&self, by_shape: Option<bool>) -> Option<bool> {
        let by_setting = (self.header != Header::Auto).then_some(self.header == Header::Yes);
        match self.expected_shape {
            ExpectedShape::Rows(_) => by_shape.or(by_setting),
            _ => by_setting.or(by_shape),
        }
    }
}
