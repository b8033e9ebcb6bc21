//! A stream of bytes as numbered lines of text.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::{Error, Result, memory};

/// Lines that end with LF, CRLF or a lone CR.
pub(crate) struct Lines {
    text: BufReader<DecodeReaderBytes<Box<dyn Read>, Vec<u8>>>,
    line: Vec<u8>,
    number: u64,
    after_cr: bool,
}

impl Lines {
    pub fn new(bytes: Box<dyn Read>) -> Self {
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(bytes);
        Self { text: BufReader::with_capacity(1 << 16, text), line: Vec::new(), number: 0, after_cr: false }
    }

    /// The number of the last line returned.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The next line's number, and its text without the line end.
    pub fn next(&mut self) -> Result<Option<(u64, &str)>> {
        if !self.fill_line()? {
            return Ok(None);
        }
        self.number += 1;
        let text = str::from_utf8(&self.line).map_err(|error| Error::invalid(error.to_string()))?;
        Ok(Some((self.number, text)))
    }

    fn fill_line(&mut self) -> Result<bool> {
        self.line.clear();
        loop {
            let chunk = self.text.fill_buf().map_err(Error::reading)?;
            if chunk.is_empty() {
                return Ok(!self.line.is_empty());
            }
            if std::mem::take(&mut self.after_cr) && chunk[0] == b'\n' {
                self.text.consume(1);
                continue;
            }
            let end = memchr::memchr3(b'\n', b'\r', 0, chunk);
            let len = end.unwrap_or(chunk.len());
            memory::reserve(&mut self.line, len).map_err(|error| error.at_line(self.number + 1))?;
            self.line.extend_from_slice(&chunk[..len]);
            let Some(end) = end else {
                self.text.consume(len);
                continue;
            };
            if chunk[end] == 0 {
                let cause = "a zero byte shows that this is not text; if the file is binary or compressed, \
                             correct its extension, or else save it as UTF-8";
                return Err(Error::invalid(cause).at_line(self.number + 1));
            }
            self.after_cr = chunk[end] == b'\r';
            self.text.consume(end + 1);
            return Ok(true);
        }
    }
}
